// RUN: model-opt %s --partition-vulkan=tag=false | FileCheck %s
// RUN: model-opt %s --partition-vulkan="texture-limits=1000,1000,1000 buffer-limit=4096 remarks" 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: model-opt %s --partition-vulkan="refuse=gelu" | FileCheck %s --check-prefix=REFUSE
// RUN: model-opt %s --partition-vulkan=prepare=false | FileCheck %s --check-prefix=AS-IS
// RUN: not model-opt %s --partition-vulkan="texture-limits=8" 2>&1 | FileCheck %s --check-prefix=BAD

// BAD: error: the texture limits must be three positive numbers, but are [8]

!x = tensor<3x4xf32>
!w = tensor<4x4xf32>

// CHECK-LABEL: @fuses
// CHECK-NEXT: model.delegate "vulkan"(%arg0)
// CHECK: %[[SIN:.*]] = model.sin
// CHECK-NEXT: %[[Y:.*]] = model.linear {{.*}} residual(%[[SIN]]) {activation = "gelu"
// CHECK-NEXT: model.yield %[[Y]] : tensor<3x4xf32>
// REFUSE-LABEL: @fuses
// REFUSE: model.yield
// REFUSE: model.gelu {{.*}} "vulkan: the options exclude it"
func.func @fuses(%x: !x) -> !x {
  %w = model.constant dense<1.0> : !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %1 = model.sin %x : (!x) -> !x
  %2 = model.add %0, %1 : (!x, !x) -> !x
  %3 = model.gelu %2 : (!x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @keeps_a_shared_sum_and_a_broadcast
// CHECK-NOT: residual
// CHECK: model.tanh
// CHECK-NOT: residual
// CHECK: model.add
func.func @keeps_a_shared_sum_and_a_broadcast(%x: !x, %b: tensor<3x1xf32>) -> (!x, !x, !x) {
  %w = model.constant dense<1.0> : !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %1 = model.tanh %0 : (!x) -> !x
  %2 = model.linear %x, %w {weight_layout = "in_out"} : (!x, !w) -> !x
  %3 = model.add %2, %b : (!x, tensor<3x1xf32>) -> !x
  return %0, %1, %3 : !x, !x, !x
}

// CHECK-LABEL: @declines_a_detour
// CHECK-NOT: model.delegate
// CHECK: model.neg {{.*}} "vulkan: a region for it would hold no operator that the back end speeds up"
// CHECK: model.acos {{.*}} "vulkan: the back end has no such operator"
func.func @declines_a_detour(%x: !x) -> !x {
  %0 = model.neg %x : (!x) -> !x
  %1 = model.acos %0 : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @takes_a_whole_function
// CHECK-NEXT: model.delegate "vulkan"
func.func @takes_a_whole_function(%x: !x) -> !x {
  %0 = model.neg %x : (!x) -> !x
  return %0 : !x
}

// CHECK-LABEL: @pointwise
// CHECK-NEXT: model.delegate "vulkan"
// SMALL: remark: model.conv is not delegated to vulkan: the weight is too large even when packed: it needs an image of 1280x80, but maxImageDimension2D is 1000, or it needs a buffer of 1638400 bytes, but maxStorageBufferRange is 4096
func.func @pointwise(%x: tensor<1x320x7x7xf32>) -> tensor<1x1280x7x7xf32> {
  %w = model.constant dense<1.0> : tensor<1280x320x1x1xf32>
  %0 = model.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>}
      : (tensor<1x320x7x7xf32>, tensor<1280x320x1x1xf32>) -> tensor<1x1280x7x7xf32>
  return %0 : tensor<1x1280x7x7xf32>
}

// CHECK-LABEL: @bounded
// CHECK-NEXT: model.delegate "vulkan"
// SMALL: remark: model.softmax is not delegated to vulkan: it fits neither textures nor buffers: f32[4001, 4001]: it needs a buffer of
func.func @bounded(%x: tensor<?x?xf32> {model.dims = [#model.dim<"n" max 4001>, #model.dim<"n">]}) -> tensor<?x?xf32> {
  %0 = model.softmax %x {axis = 1} : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @odd_convolutions
// CHECK-NOT: model.delegate
// CHECK: "vulkan: the weight is not a constant"
// CHECK: "vulkan: it is not depthwise, and its groups are not multiples of four channels"
// CHECK: model.delegate "vulkan"
// CHECK: model.conv
// CHECK-NOT: channels_last
// CHECK: model.yield
// AS-IS: "vulkan: the layout is not channels-first"
!line = tensor<1x4x4xf32>
func.func @odd_convolutions(%x: !line, %given: tensor<4x4x1xf32>) -> !line {
  %halves = model.constant dense<1.0> : tensor<4x2x1xf32>
  %last = model.constant dense<1.0> : tensor<4x1x4xf32>
  %0 = model.conv %x, %given {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>}
      : (!line, tensor<4x4x1xf32>) -> !line
  %1 = model.conv %0, %halves {groups = 2, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>}
      : (!line, tensor<4x2x1xf32>) -> !line
  %2 = model.conv %1, %last {layout = "channels_last", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>}
      : (!line, tensor<4x1x4xf32>) -> !line
  return %2 : !line
}

