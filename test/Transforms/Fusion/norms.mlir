// RUN: model-opt %s --fuse-transformers | FileCheck %s

!x = tensor<2x4xf32>
!c = tensor<2x1xf32>
!row = tensor<4xf32>

// CHECK-LABEL: @layer_norm
// CHECK: model.layer_norm %arg0 {epsilon
// CHECK-NEXT: model.div
func.func @layer_norm(%x: !x) -> (!x, !x) {
  %epsilon = model.constant dense<0.001> : tensor<f32>
  %mean = model.reduce_mean %x {axes = array<i64: 1>, keep_dims = true} : (!x) -> !c
  %centred = model.sub %x, %mean : (!x, !c) -> !x
  %0 = model.mul %centred, %centred : (!x, !x) -> !x
  %1 = model.reduce_mean %0 {axes = array<i64: 1>, keep_dims = true} : (!x) -> !c
  %2 = model.add %1, %epsilon : (!c, tensor<f32>) -> !c
  %root = model.sqrt %2 : (!c) -> !c
  %3 = model.div %centred, %root : (!x, !c) -> !x
  %upside_down = model.div %root, %centred : (!c, !x) -> !x
  return %3, %upside_down : !x, !x
}

// A scale after the bias would scale that too.
// CHECK-LABEL: @affine
// CHECK-NEXT: model.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-NEXT: model.mul
func.func @affine(%x: !x, %scale: !row, %bias: !row) -> !x {
  %0 = model.layer_norm %x {epsilon = 0.001 : f32} : (!x) -> !x
  %1 = model.mul %0, %scale : (!x, !row) -> !x
  %2 = model.add %bias, %1 : (!row, !x) -> !x
  %3 = model.mul %2, %scale : (!x, !row) -> !x
  return %3 : !x
}

// CHECK-LABEL: @a_column_is_no_bias
// CHECK: model.add
func.func @a_column_is_no_bias(%x: !x, %column: !c) -> !x {
  %0 = model.rms_norm %x {epsilon = 0.001 : f32} : (!x) -> !x
  %1 = model.add %0, %column : (!x, !c) -> !x
  return %1 : !x
}
