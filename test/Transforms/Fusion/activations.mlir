// RUN: model-opt %s --fuse-transformers | FileCheck %s

!x = tensor<2x4xf32>
!s = tensor<f32>

// CHECK-LABEL: @silu
// CHECK: model.silu %arg0
// CHECK-NEXT: model.mul %arg1
func.func @silu(%x: !x, %other: !x) -> (!x, !x) {
  %0 = model.sigmoid %x : (!x) -> !x
  %1 = model.mul %x, %0 : (!x, !x) -> !x
  %2 = model.mul %other, %0 : (!x, !x) -> !x
  return %1, %2 : !x, !x
}

// CHECK-LABEL: @hard_swish
// CHECK: model.hard_swish %arg0
// CHECK-NEXT: model.div
func.func @hard_swish(%x: !x) -> (!x, !x) {
  %three = model.constant dense<3.0> : !s
  %six = model.constant dense<6.0> : !s
  %0 = model.add %x, %three : (!x, !s) -> !x
  %1 = model.clamp %0 {min = 0.0 : f32, max = 6.0 : f32} : (!x) -> !x
  %2 = model.mul %x, %1 : (!x, !x) -> !x
  %3 = model.div %2, %six : (!x, !s) -> !x
  %4 = model.div %2, %three : (!x, !s) -> !x
  return %3, %4 : !x, !x
}

// CHECK-LABEL: @gelu_tanh
// CHECK: model.gelu_tanh %arg0
// CHECK-NEXT: model.mul
func.func @gelu_tanh(%x: !x) -> (!x, !x) {
  %cubic = model.constant dense<0.044715> : !s
  %root = model.constant dense<0.797884583> : !s
  %one = model.constant dense<1.0> : !s
  %half = model.constant dense<0.5> : !s
  %0 = model.mul %x, %x : (!x, !x) -> !x
  %1 = model.mul %0, %x : (!x, !x) -> !x
  %2 = model.mul %1, %cubic : (!x, !s) -> !x
  %3 = model.add %x, %2 : (!x, !x) -> !x
  %4 = model.mul %3, %root : (!x, !s) -> !x
  %5 = model.tanh %4 : (!x) -> !x
  %6 = model.add %5, %one : (!x, !s) -> !x
  %7 = model.mul %x, %6 : (!x, !x) -> !x
  %8 = model.mul %7, %half : (!x, !s) -> !x
  %9 = model.mul %7, %root : (!x, !s) -> !x
  return %8, %9 : !x, !x
}

// CHECK-LABEL: @a_broadcast_is_no_gate
// CHECK-NOT: model.gated
func.func @a_broadcast_is_no_gate(%x: !x, %row: tensor<4xf32>) -> !x {
  %0 = model.silu %x : (!x) -> !x
  %1 = model.mul %0, %row : (!x, tensor<4xf32>) -> !x
  return %1 : !x
}
