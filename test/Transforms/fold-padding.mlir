// RUN: model-opt %s --fold-batch-norm | FileCheck %s

!x = tensor<1x2x?xf32>
!w = tensor<2x2x3xf32>
!two = !model.shape<2>

// CHECK-LABEL: @padding
// CHECK: model.conv %arg0, %arg1 {{.*}} pads = array<i64: 1, 2>
// CHECK-NEXT: model.pad {{.*}} mode = "reflect"
// CHECK-NEXT: model.conv {{.*}} pads = array<i64: 0, 0>
func.func @padding(%x: !x, %w: !w) -> (!x, !x) {
  %amounts = model.constant_shape [1, 2] : !two
  %0 = model.pad %x, %amounts {axes = array<i64: 2>} : (!x, !two) -> !x
  %1 = model.conv %0, %w {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!x, !w) -> !x
  %2 = model.pad %x, %amounts {axes = array<i64: 2>, mode = "reflect"} : (!x, !two) -> !x
  %3 = model.conv %2, %w {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!x, !w) -> !x
  return %1, %3 : !x, !x
}

// CHECK-LABEL: @computed_statistics
// CHECK-NEXT: model.batch_norm
func.func @computed_statistics(%x: !x, %s: tensor<2xf32>) -> !x {
  %0 = model.batch_norm %x, %s, %s, %s, %s {epsilon = 0.1 : f32}
      : (!x, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> !x
  return %0 : !x
}
