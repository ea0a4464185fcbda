// RUN: model-opt %s --partition-vulkan=prepare=false --narrow-vulkan | FileCheck %s
// RUN: model-opt %s --model-pipeline="backends=vulkan" | FileCheck %s --check-prefix=F32
// RUN: model-opt %s --model-pipeline="backends=vulkan precision=f16" | FileCheck %s --check-prefix=F16

// F32-NOT: f16
// F16: packed_texture f16

!map = tensor<1x4x3x3xf32>

// CHECK-LABEL: @feature_maps
// CHECK: model.constant {{.*}}<packed_texture f16>>
// CHECK-NEXT: model.conv {{.*}}<texture_channels f16>>{{$}}
// CHECK-NEXT: model.max_pool {{.*}}<texture_channels f16>>{{$}}
// CHECK-NEXT: model.exp {{.*}}<texture_channels>>{{$}}
// CHECK-NEXT: model.softmax {{.*}}<texture_channels>>{{$}}
func.func @feature_maps(%x: !map) -> !map {
  %w = model.constant dense<0.5> : tensor<4x4x1x1xf32>
  %0 = model.conv %x, %w {strides = [1, 1], dilations = [1, 1], pads = [0, 0, 0, 0]} : (!map, tensor<4x4x1x1xf32>) -> !map
  %1 = model.max_pool %0 {kernel = [3, 3], strides = [1, 1], dilations = [1, 1], pads = [1, 1, 1, 1]} : (!map) -> !map
  %2 = model.exp %1 : !map
  %3 = model.softmax %2 {axis = 1} : (!map) -> !map
  return %3 : !map
}

!x = tensor<2x8xf32>

// The residual stream, a weight that f16 cannot hold, and a result stay as they are.
// CHECK-LABEL: @a_transformer
// CHECK: model.layer_norm {{.*}}<texture_width f16>>{{$}}
// CHECK-NEXT: model.constant dense<5.{{.*}}<packed_texture f16>>
// CHECK-NEXT: model.linear {{.*}}<texture_width f16>>{{$}}
// CHECK-NEXT: model.constant dense<7.{{.*}}<packed_texture>>
// CHECK-NEXT: model.linear {{.*}} residual{{.*}}<texture_width>>{{$}}
// CHECK-NEXT: model.layer_norm {{.*}}<texture_width>>{{$}}
func.func @a_transformer(%x: !x) -> !x {
  %small = model.constant dense<0.5> : tensor<8x8xf32>
  %large = model.constant dense<70000.0> : tensor<8x8xf32>
  %0 = model.layer_norm %x {epsilon = 1.0e-5} : (!x) -> !x
  %1 = model.linear %0, %small {weight_layout = "out_in"} : (!x, tensor<8x8xf32>) -> !x
  %2 = model.linear %1, %large residual(%x) {weight_layout = "out_in"} : (!x, tensor<8x8xf32>, !x) -> !x
  %3 = model.layer_norm %2 {epsilon = 1.0e-5} : (!x) -> !x
  return %3 : !x
}
