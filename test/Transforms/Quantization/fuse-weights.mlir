// RUN: model-opt %s --fuse-quantized | FileCheck %s

!w = tensor<2x2xf32>
!stored = tensor<2x2xi8>
!scales = tensor<2x1xf32>
!ids = tensor<2xi64>

// A transposed weight has a scale for each row only if all its scales are one.
// CHECK-LABEL: @transposed
// CHECK: model.quantized_linear %arg0
// CHECK-NEXT: model.linear %arg0
// CHECK-NEXT: model.dequantize_weight
// CHECK-NEXT: model.permute
func.func @transposed(%x: !w) -> (!w, !w, !w, !w) {
  %stored = model.constant dense<[[1, 2], [3, 4]]> : !stored
  %equal = model.constant dense<0.5> : !scales
  %unequal = model.constant dense<[[0.5], [0.25]]> : !scales
  %w = model.dequantize_weight %stored, %equal {features = 2} : (!stored, !scales) -> !w
  %v = model.dequantize_weight %stored, %unequal {features = 2} : (!stored, !scales) -> !w
  %0 = model.linear %x, %w {weight_layout = "in_out"} : (!w, !w) -> !w
  %1 = model.linear %x, %v {weight_layout = "in_out"} : (!w, !w) -> !w
  %2 = model.permute %w {perm = array<i64: 1, 0>} : (!w) -> !w
  %3 = model.permute %v {perm = array<i64: 1, 0>} : (!w) -> !w
  return %0, %1, %2, %3 : !w, !w, !w, !w
}

// CHECK-LABEL: @reshaped
// CHECK: model.dequantize_weight {{.*}} -> tensor<2x1x2xf32>
// CHECK-NEXT: model.reshape {{.*}} -> tensor<1x4xf32>
func.func @reshaped() -> (tensor<2x1x2xf32>, tensor<1x4xf32>) {
  %stored = model.constant dense<[[1, 2], [3, 4]]> : !stored
  %scales = model.constant dense<[[0.5], [0.25]]> : !scales
  %same_rows = model.constant_shape [2, 1, 2] : !model.shape<3>
  %one_row = model.constant_shape [1, 4] : !model.shape<2>
  %w = model.dequantize_weight %stored, %scales {features = 2} : (!stored, !scales) -> !w
  %0 = model.reshape %w, %same_rows : (!w, !model.shape<3>) -> tensor<2x1x2xf32>
  %1 = model.reshape %w, %one_row : (!w, !model.shape<2>) -> tensor<1x4xf32>
  return %0, %1 : tensor<2x1x2xf32>, tensor<1x4xf32>
}

// CHECK-LABEL: @rows_and_columns
// CHECK: model.quantized_gather %arg0
// CHECK-NEXT: model.gather
func.func @rows_and_columns(%ids: !ids, %stored: !stored, %scales: !scales) -> (!w, !w) {
  %w = model.dequantize_weight %stored, %scales {features = 2} : (!stored, !scales) -> !w
  %0 = model.gather %w, %ids {axis = 0} : (!w, !ids) -> !w
  %1 = model.gather %w, %ids {axis = 1} : (!w, !ids) -> !w
  return %0, %1 : !w, !w
}

!line = tensor<1x4x2xf32>
!filter = tensor<2x1x2xf32>

// The kernel always rounds its input, so it cannot stand in where the model does not.
// CHECK-LABEL: @convolutions
// CHECK: model.quantized_conv %arg0
// CHECK-NEXT: model.conv %arg0
func.func @convolutions(%x: !line, %stored: tensor<2x1x2xi8>, %scales: !scales) -> (!line, !line) {
  %w = model.dequantize_weight %stored, %scales {features = 2} : (tensor<2x1x2xi8>, !scales) -> !filter
  %rounded = model.fake_quantize %x {rounding = "per_tensor"} : (!line) -> !line
  %0 = model.conv %rounded, %w {layout = "channels_last", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!line, !filter) -> !line
  %1 = model.conv %x, %w {layout = "channels_last", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!line, !filter) -> !line
  return %0, %1 : !line, !line
}
