// RUN: model-opt %s --conv-transpose-to-conv --fold-shapes | FileCheck %s

!x = tensor<1x?x2xf32>
!w = tensor<2x4x2xf32>

// CHECK: model.conv %arg0, {{.*}} (tensor<1x?x2xf32>, tensor<4x2x2xf32>) -> tensor<1x?x4xf32>
// CHECK-NEXT: model.reshape
// CHECK-NEXT: model.slice
// CHECK-NEXT: model.conv_transpose {{.*}} strides = array<i64: 3>
func.func @main(%x: !x) -> !x {
  %w = model.constant dense<3.0> : !w
  %0 = model.conv_transpose %x, %w {strides = array<i64: 2>, dilations = array<i64: 1>, pads = array<i64: 1, 1>,
      output_padding = array<i64: 0>, layout = "channels_last"} : (!x, !w) -> !x
  %1 = model.conv_transpose %0, %w {strides = array<i64: 3>, dilations = array<i64: 1>, pads = array<i64: 1, 1>,
      output_padding = array<i64: 0>, layout = "channels_last"} : (!x, !w) -> !x
  return %1 : !x
}

// The kernel is no whole number of strides.
// CHECK-LABEL: @uneven
// CHECK: model.conv_transpose
func.func @uneven(%x: tensor<1x5x2xf32>) -> tensor<1x11x3xf32> {
  %w = model.constant dense<0.5> : tensor<2x3x3xf32>
  %0 = model.conv_transpose %x, %w {strides = array<i64: 2>, dilations = array<i64: 1>, pads = array<i64: 0, 0>,
      output_padding = array<i64: 0>, layout = "channels_last"} : (tensor<1x5x2xf32>, tensor<2x3x3xf32>) -> tensor<1x11x3xf32>
  return %0 : tensor<1x11x3xf32>
}
