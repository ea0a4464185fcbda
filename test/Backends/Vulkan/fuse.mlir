// RUN: model-opt %s --partition-vulkan="prepare=false tag=false" --tag-vulkan=prefer=buffer --fuse-vulkan \
// RUN:   | FileCheck %s

!x = tensor<2x8xf32>

// Six operators are the most, and a constant of one element is no operand.
// CHECK-LABEL: @a_long_chain
// CHECK: model.exp {{.*}}<buffer>>{{$}}
// CHECK-COUNT-5: <buffer fused>>{{$}}
// CHECK-NEXT: model.add {{.*}}<buffer>>{{$}}
func.func @a_long_chain(%a: !x, %b: !x, %c: !x) -> !x {
  %two = model.constant dense<2.0> : tensor<f32>
  %0 = model.exp %a : !x
  %1 = model.mul %0, %0 : !x
  %2 = model.mul %1, %two : (!x, tensor<f32>) -> !x
  %3 = model.sub %2, %b : !x
  %4 = model.abs %3 : !x
  %5 = model.sin %4 : !x
  %6 = model.add %5, %c : !x
  return %6 : !x
}

// CHECK-LABEL: @a_fourth_operand
// CHECK: model.sub {{.*}}<buffer>>{{$}}
// CHECK-NEXT: model.mul {{.*}}<buffer fused>>{{$}}
func.func @a_fourth_operand(%a: !x, %b: !x, %c: !x, %d: !x) -> !x {
  %0 = model.sub %a, %b : !x
  %1 = model.mul %0, %c : !x
  %2 = model.div %1, %d : !x
  return %2 : !x
}

// Each would be computed more than once, or is wanted whole.
// CHECK-LABEL: @shared_broadcast_or_returned
// CHECK-NOT: fused
func.func @shared_broadcast_or_returned(%a: !x, %row: tensor<8xf32>) -> (!x, !x, !x) {
  %0 = model.exp %a : !x
  %1 = model.sin %row : tensor<8xf32>
  %2 = model.add %0, %1 : (!x, tensor<8xf32>) -> !x
  %3 = model.cos %0 : !x
  %4 = model.neg %3 : !x
  return %2, %3, %4 : !x, !x, !x
}

// CHECK-LABEL: @into_linears
// CHECK: model.rms_norm {{.*}}<buffer fused>>{{$}}
// CHECK: model.gated {{.*}}<buffer fused>>{{$}}
// CHECK: model.rms_norm {{.*}}<buffer>>{{$}}
// CHECK: model.layer_norm {{.*}}<buffer>>{{$}}
func.func @into_linears(%a: !x) -> !x {
  %w = model.constant dense<0.5> : tensor<8x8xf32>
  %0 = model.rms_norm %a {epsilon = 1.0e-5} : (!x) -> !x
  %1 = model.linear %0, %w {weight_layout = "out_in"} : (!x, tensor<8x8xf32>) -> !x
  %2 = model.linear %0, %w {weight_layout = "in_out"} : (!x, tensor<8x8xf32>) -> !x
  %3 = model.gated %1, %2 {activation = "silu"} : !x
  %4 = model.linear %3, %w {weight_layout = "out_in"} : (!x, tensor<8x8xf32>) -> !x
  %5 = model.rms_norm %4 {epsilon = 1.0e-5} : (!x) -> !x
  %6 = model.linear %5, %w residual(%5) {weight_layout = "out_in"} : (!x, tensor<8x8xf32>, !x) -> !x
  %7 = model.layer_norm %6 {epsilon = 1.0e-5} : (!x) -> !x
  %8 = model.linear %7, %w {weight_layout = "out_in"} : (!x, tensor<8x8xf32>) -> !x
  return %8 : !x
}

// CHECK-LABEL: @into_an_update
// CHECK: model.rotary_embedding {{.*}}<buffer fused>>{{$}}
// CHECK-NEXT: model.reshape {{.*}}<buffer fused>>{{$}}
// CHECK-NEXT: model.permute {{.*}}<buffer fused>>{{$}}
// CHECK-NEXT: model.update
// CHECK-NEXT: model.rotary_embedding {{.*}}<buffer>>{{$}}
// CHECK-NOT: fused
!keys = tensor<1x3x8xf32>
!angles = tensor<1x3x4xf32>
!state = !model.state<tensor<1x2x9x4xf32>>
model.global @cache : tensor<1x2x9x4xf32>
func.func @into_an_update(%k: !keys, %cos: !angles, %sin: !angles, %at: tensor<3xi64>) -> tensor<1x2x3x4xf32> {
  %s = model.get_global @cache : !state
  %shape = model.constant_shape [1, 3, 2, 4] : !model.shape<4>
  %0 = model.rotary_embedding %k, %cos, %sin {heads = 2} : (!keys, !angles, !angles) -> !keys
  %1 = model.reshape %0, %shape : (!keys, !model.shape<4>) -> tensor<1x3x2x4xf32>
  %2 = model.permute %1 {perm = [0, 2, 1, 3]} : (tensor<1x3x2x4xf32>) -> tensor<1x2x3x4xf32>
  model.update %s, %at, %2 {axis = 2} : !state, tensor<3xi64>, tensor<1x2x3x4xf32>
  %3 = model.rotary_embedding %k, %sin, %cos {heads = 2} : (!keys, !angles, !angles) -> !keys
  %4 = model.reshape %3, %shape : (!keys, !model.shape<4>) -> tensor<1x3x2x4xf32>
  %5 = model.permute %4 {perm = [0, 2, 1, 3]} : (tensor<1x3x2x4xf32>) -> tensor<1x2x3x4xf32>
  return %5 : tensor<1x2x3x4xf32>
}
