// RUN: model-opt %s --partition-vulkan=tag=false --tag-vulkan | FileCheck %s
// RUN: model-opt %s --partition-vulkan --tag-vulkan --cse | FileCheck %s
// RUN: model-opt %s --partition-vulkan=tag=false --tag-vulkan=prefer=buffer | FileCheck %s --check-prefix=BUFFER
// RUN: not model-opt %s --partition-vulkan=tag=false --tag-vulkan="texture-limits=1,1,1 buffer-limit=16" 2>&1 | FileCheck %s --check-prefix=SMALL

// SMALL: error: 'model.max_pool' op cannot run on Vulkan: it fits neither textures nor buffers
// BUFFER-NOT: texture_
// BUFFER-NOT: model.relayout

!image = tensor<1x8x6x6xf32>

// The one conversion falls on the smallest value between the pooling and the linear.
// CHECK-LABEL: @converts_the_smallest_value
// CHECK: ^bb0(%{{.*}}: tensor<1x8x6x6xf32, #model.vulkan<texture_channels>>)
// CHECK-NOT: model.relayout
// CHECK: model.reduce_sum {{.*}} -> tensor<1x8xf32, #model.vulkan<texture_channels>>
// CHECK-NEXT: model.relayout {{.*}} -> tensor<1x8xf32, #model.vulkan<texture_width>>
// CHECK-NOT: model.relayout
// CHECK: model.linear {{.*}} tensor<8x8xf32, #model.vulkan<packed_texture>>) -> tensor<5x8xf32, #model.vulkan<texture_width>>
// CHECK-NEXT: model.yield
func.func @converts_the_smallest_value(%x: !image) -> tensor<5x8xf32> {
  %w = model.constant dense<1.0> : tensor<8x8xf32>
  %five = model.constant_shape [5, 8] : !model.shape<2>
  %0 = model.max_pool %x {kernel = array<i64: 1, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (!image) -> !image
  %1 = model.sin %0 : (!image) -> !image
  %2 = model.reduce_sum %1 {axes = array<i64: 2, 3>} : (!image) -> tensor<1x8xf32>
  %3 = model.expand %2, %five : (tensor<1x8xf32>, !model.shape<2>) -> tensor<5x8xf32>
  %4 = model.linear %3, %w {weight_layout = "out_in"} : (tensor<5x8xf32>, tensor<8x8xf32>) -> tensor<5x8xf32>
  return %4 : tensor<5x8xf32>
}

// A constant that two storages read neither joins them nor is converted.
// CHECK-LABEL: @constants_follow
// CHECK: model.constant dense<2.{{.*}}> : tensor<6xf32, #model.vulkan<texture_channels>>
// CHECK-NEXT: model.mul
// CHECK-NEXT: model.relayout %arg1 {{.*}} -> tensor<1x8x6x6xf32, #model.vulkan<texture_width>>
// CHECK-NEXT: model.matmul
// CHECK-NEXT: model.constant dense<2.{{.*}}> : tensor<6xf32, #model.vulkan<texture_width>>
// CHECK-NEXT: model.mul
func.func @constants_follow(%x: !image) -> (!image, !image) {
  %c = model.constant dense<2.0> : tensor<6xf32>
  %0 = model.max_pool %x {kernel = array<i64: 1, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (!image) -> !image
  %1 = model.mul %0, %c : (!image, tensor<6xf32>) -> !image
  %2 = model.matmul %x, %x : (!image, !image) -> !image
  %3 = model.mul %2, %c : (!image, tensor<6xf32>) -> !image
  return %1, %3 : !image, !image
}

// CHECK-LABEL: @wastes_least
// CHECK: model.neg {{.*}} -> tensor<3x8x1xf32, #model.vulkan<texture_height>>
func.func @wastes_least(%x: tensor<3x8x1xf32>) -> tensor<3x8x1xf32> {
  %0 = model.neg %x : (tensor<3x8x1xf32>) -> tensor<3x8x1xf32>
  return %0 : tensor<3x8x1xf32>
}

// Every axis of a 3D image must fit the least of the three limits.
// CHECK-LABEL: @takes_buffers
// CHECK: model.neg {{.*}} -> tensor<2049x2049xf32, #model.vulkan<buffer>>
// CHECK: model.abs {{.*}} -> tensor<1x1x1x1x4xf32, #model.vulkan<buffer>>
// CHECK: model.sin {{.*}} -> tensor<?x4xf32, #model.vulkan<buffer>>
func.func @takes_buffers(%x: tensor<2049x2049xf32>, %y: tensor<1x1x1x1x4xf32>, %z: tensor<?x4xf32>)
    -> (tensor<2049x2049xf32>, tensor<1x1x1x1x4xf32>, tensor<?x4xf32>) {
  %0 = model.neg %x : (tensor<2049x2049xf32>) -> tensor<2049x2049xf32>
  %1 = model.abs %y : (tensor<1x1x1x1x4xf32>) -> tensor<1x1x1x1x4xf32>
  %2 = model.sin %z : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0, %1, %2 : tensor<2049x2049xf32>, tensor<1x1x1x1x4xf32>, tensor<?x4xf32>
}

// CHECK-LABEL: @bounds_pass_through_regions
// CHECK: model.softmax {{.*}} -> tensor<?x4xf32, #model.vulkan<texture_width up to 9x4>>
// CHECK: model.acos
// CHECK: model.softmax {{.*}} -> tensor<?x4xf32, #model.vulkan<texture_width up to 18x4>>
!rows = tensor<?x4xf32>
func.func @bounds_pass_through_regions(%x: !rows {model.dims = [#model.dim<"n" max 9>]}) -> !rows {
  %0 = model.softmax %x {axis = 1} : (!rows) -> !rows
  %1 = model.acos %0 : (!rows) -> !rows
  %2 = model.concat %1, %1 {axis = 0} : (!rows, !rows) -> !rows
  %3 = model.softmax %2 {axis = 1} : (!rows) -> !rows
  return %3 : !rows
}
