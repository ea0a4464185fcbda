// RUN: model-opt %s --quantize | FileCheck %s --check-prefixes=CHECK,INT8
// RUN: model-opt %s --quantize="mode=int4 group-size=64" | FileCheck %s --check-prefixes=CHECK,INT4
// RUN: model-opt %s --quantize="skip=head" | FileCheck %s --check-prefix=SKIP

!x = tensor<?x100xf32>
!y = tensor<?x8xf32>

// A row of 100 is one whole group of 64 and a short one.
// CHECK-LABEL: @linear
// INT8: %[[W:.*]] = model.dequantize_weight {{.*}} (tensor<8x100xi8>, tensor<8x1xf32>)
// INT4: %[[W:.*]] = model.dequantize_weight {{.*}} (tensor<8x50xui8>, tensor<8x2xbf16>)
// INT8: %[[X:.*]] = model.fake_quantize %arg0 :
// INT4: %[[X:.*]] = model.fake_quantize %arg0 {input_group = 64
// CHECK: model.linear %[[X]], %[[W]] {weight_layout = "out_in"}
// SKIP-LABEL: @linear
// SKIP-NOT: quantize
// SKIP: return
func.func @linear(%x: !x) -> !y {
  %w = model.constant dense<0.3> : tensor<100x8xf32>
  %0 = model.linear %x, %w {weight_layout = "in_out"} : (!x, tensor<100x8xf32>) -> !y loc("/head/MatMul")
  return %0 : !y
}

// CHECK-LABEL: @embedding
// CHECK: %[[W:.*]] = model.dequantize_weight
// CHECK-NEXT: model.gather %[[W]], %arg0
// SKIP-LABEL: @embedding
// SKIP: model.dequantize_weight
func.func @embedding(%ids: tensor<?xi64>) -> !x {
  %w = model.constant dense<0.5> : tensor<20x100xf32>
  %0 = model.gather %w, %ids {axis = 0} : (tensor<20x100xf32>, tensor<?xi64>) -> !x
  return %0 : !x
}

// CHECK-LABEL: @no_constant_weight
// CHECK-NOT: quantize
func.func @no_constant_weight(%x: !x, %w: tensor<8x100xf32>) -> !y {
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, tensor<8x100xf32>) -> !y
  return %0 : !y
}

// CHECK-LABEL: @columns_are_no_embedding
// CHECK-NOT: quantize
func.func @columns_are_no_embedding(%ids: tensor<3xi64>) -> tensor<20x3xf32> {
  %w = model.constant dense<0.7> : tensor<20x100xf32>
  %0 = model.gather %w, %ids {axis = 1} : (tensor<20x100xf32>, tensor<3xi64>) -> tensor<20x3xf32>
  return %0 : tensor<20x3xf32>
}

// CHECK-LABEL: @convolution_without_calibration
// CHECK-NOT: quantize
func.func @convolution_without_calibration(%x: tensor<1x9x4xf32>) -> tensor<1x9x4xf32> {
  %w = model.constant dense<0.9> : tensor<4x1x4xf32>
  %0 = model.conv %x, %w {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, layout = "channels_last"} : (tensor<1x9x4xf32>, tensor<4x1x4xf32>) -> tensor<1x9x4xf32>
  return %0 : tensor<1x9x4xf32>
}

// The first row needs 4 bits, and the second 5.
// CHECK-LABEL: @rounded_before
// INT8: model.dequantize_weight {{.*}} (tensor<2x4xi8>, tensor<2x1xf32>)
// INT4: model.dequantize_weight {{.*}}bits = 5 {{.*}} (tensor<2x3xui8>, tensor<2x1xbf16>)
func.func @rounded_before(%ids: tensor<?xi64>) -> tensor<?x4xf32> {
  %w = model.constant dense<[[-4.0, 3.5, 0.5, 0.0], [8.0, -8.0, 1.0, 3.0]]> : tensor<2x4xf32>
  %0 = model.gather %w, %ids {axis = 0} : (tensor<2x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// CHECK-LABEL: @one_weight_off_the_grid
// INT4: model.dequantize_weight {{.*}}bits = 4 {{.*}} (tensor<2x2xui8>, tensor<2x1xbf16>)
func.func @one_weight_off_the_grid(%ids: tensor<?xi64>) -> tensor<?x4xf32> {
  %w = model.constant dense<[[8.0, -8.0, 1.0, 3.0], [-4.0, 3.5, 0.5, 0.001]]> : tensor<2x4xf32>
  %0 = model.gather %w, %ids {axis = 0} : (tensor<2x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
