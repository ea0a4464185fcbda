// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<2xui8>, %b: tensor<2xi8>) {
  %0 = model.dequantize %a {input_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<2xui8>) -> tensor<2xf32>
  // expected-error @+1 {{an operand's elements are not stored as its quantized type says}}
  %1 = model.dequantize %b {input_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<2xi8>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  %0 = model.quantize %a {result_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<2xf32>) -> tensor<2xui8>
  // expected-error @+1 {{the result needs a quantized type}}
  %1 = model.quantize %a {result_type = f32} : (tensor<2xf32>) -> tensor<2xui8>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  %0 = model.quantize %a {result_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<2xf32>) -> tensor<2xui8>
  // expected-error @+1 {{f32, or a uniform quantized type}}
  %1 = model.quantize %a {result_type = f16} : (tensor<2xf32>) -> tensor<2xui8>
  return
}

// -----

func.func @f(%a: tensor<2x8xf32>) {
  %0 = model.fake_quantize %a {input_group = 8} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  // expected-error @+1 {{a group's size is out of range}}
  %1 = model.fake_quantize %a {input_group = -8} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xui8>, %b: tensor<4x1xf32>) {
  %0 = model.dequantize_weight %a, %b {features = 8, bits = 4} : (tensor<4x4xui8>, tensor<4x1xf32>) -> tensor<4x8xf32>
  // expected-error @+1 {{a weight has 4, 5, 6 or 8 bits}}
  %1 = model.dequantize_weight %a, %b {features = 8, bits = 2} : (tensor<4x4xui8>, tensor<4x1xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xi8>, %b: tensor<4x1xf32>, %c: tensor<4x8xui8>) {
  %0 = model.dequantize_weight %a, %b {features = 8} : (tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<4x8xf32>
  // expected-error @+1 {{a weight is i8 with 8 bits, and ui8 with fewer}}
  %1 = model.dequantize_weight %c, %b {features = 8} : (tensor<4x8xui8>, tensor<4x1xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x1xi8>, %b: tensor<4x1xf32>, %c: tensor<4x0xi8>) {
  %0 = model.dequantize_weight %a, %b {features = 1} : (tensor<4x1xi8>, tensor<4x1xf32>) -> tensor<4x?xf32>
  // expected-error @+1 {{the weight has no features}}
  %1 = model.dequantize_weight %c, %b {features = 0} : (tensor<4x0xi8>, tensor<4x1xf32>) -> tensor<4x?xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xui8>, %b: tensor<4x1xf32>) {
  %0 = model.dequantize_weight %a, %b {features = 7, bits = 4} : (tensor<4x4xui8>, tensor<4x1xf32>) -> tensor<4x?xf32>
  // expected-error @+1 {{the bytes in a row of the weight and those that its features need differ}}
  %1 = model.dequantize_weight %a, %b {features = 6, bits = 4} : (tensor<4x4xui8>, tensor<4x1xf32>) -> tensor<4x?xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xi8>, %b: tensor<4x2xf32>, %c: tensor<4x1xf32>) {
  %0 = model.dequantize_weight %a, %b {features = 8, group_size = 4} : (tensor<4x8xi8>, tensor<4x2xf32>) -> tensor<4x8xf32>
  // expected-error @+1 {{the scales and the weight's groups differ}}
  %1 = model.dequantize_weight %a, %c {features = 8, group_size = 4} : (tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x8xi8>, %b: tensor<4x1xf32>, %c: tensor<4x1xi8>, %d: tensor<1x1xi8>) {
  %0 = model.dequantize_weight %a, %b, %c {features = 8} : (tensor<4x8xi8>, tensor<4x1xf32>, tensor<4x1xi8>) -> tensor<4x8xf32>
  // expected-error @+1 {{the zero points and the weight's groups differ}}
  %1 = model.dequantize_weight %a, %b, %d {features = 8} : (tensor<4x8xi8>, tensor<4x1xf32>, tensor<1x1xi8>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<2x8xf32>, %b: tensor<4x8xi8>, %c: tensor<4xf32>, %d: tensor<4x1xf32>, %e: tensor<8xf32>) {
  %0 = model.quantized_linear %a, %b, %c scale(%d) : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<4xf32>, tensor<4x1xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the bias and the weight's rows differ}}
  %1 = model.quantized_linear %a, %b, %e scale(%d) : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<8xf32>, tensor<4x1xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x8xf32>, %b: tensor<4x8xi8>, %c: tensor<4x1xf32>) {
  %0 = model.quantized_linear %a, %b scale(%c) {input_group = 8, rounding = "per_row"} : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{only an f32 input that is rounded per row has groups}}
  %1 = model.quantized_linear %a, %b scale(%c) {input_group = 8, rounding = "per_tensor"} : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x8xf32>, %b: tensor<4x8xi8>, %c: tensor<4x1xf32>) {
  %0 = model.quantized_linear %a, %b scale(%c) {input_group = 8} : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the input's groups must be a multiple of 8}}
  %1 = model.quantized_linear %a, %b scale(%c) {input_group = 4} : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x8xf32>, %b: tensor<4x8xi8>, %c: tensor<4x1xf32>) {
  %0 = model.quantized_linear %a, %b scale(%c) {group_size = 8, rounding = "none"} : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the input's groups must be the same as the weight's}}
  %1 = model.quantized_linear %a, %b scale(%c) {group_size = 8, rounding = "per_tensor"} : (tensor<2x8xf32>, tensor<4x8xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x33025xf32>, %b: tensor<4x33025xi8>, %c: tensor<4x1xf32>, %d: tensor<2x33026xf32>, %e: tensor<4x33026xi8>) {
  %0 = model.quantized_linear %a, %b scale(%c) : (tensor<2x33025xf32>, tensor<4x33025xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the sums would overflow 32 bits}}
  %1 = model.quantized_linear %d, %e scale(%c) : (tensor<2x33026xf32>, tensor<4x33026xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x2xui8>) {
  %0 = model.quantized_max_pool %a {layout = "channels_last", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>, input_type = !quant.uniform<u8:f32, 0.5:3>, result_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<1x2x2xui8>) -> tensor<1x2x2xui8>
  // expected-error @+1 {{the layout must be channels-last}}
  %1 = model.quantized_max_pool %a {layout = "channels_first", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>, input_type = !quant.uniform<u8:f32, 0.5:3>, result_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<1x2x2xui8>) -> tensor<1x2x2xui8>
  return
}

// -----

func.func @f(%a: tensor<2xui8>, %b: tensor<256xi8>, %c: tensor<255xi8>) {
  %0 = model.lookup %a, %b : (tensor<2xui8>, tensor<256xi8>) -> tensor<2xi8>
  // expected-error @+1 {{the table's entries and the values of a byte differ}}
  %1 = model.lookup %a, %c : (tensor<2xui8>, tensor<255xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%a: tensor<2x3xui8>) {
  %0 = model.quantized_mean %a {first = 1, last = 2, input_type = !quant.uniform<u8:f32, 0.5:3>, result_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<2x3xui8>) -> tensor<2x1xui8>
  // expected-error @+1 {{the axes are out of range}}
  %1 = model.quantized_mean %a {first = 1, last = 3, input_type = !quant.uniform<u8:f32, 0.5:3>, result_type = !quant.uniform<u8:f32, 0.5:3>} : (tensor<2x3xui8>) -> tensor<2x1xui8>
  return
}

// -----

func.func @f(%a: tensor<2x3xui8>, %b: tensor<3x4xi8>, %c: tensor<1x1xui8>, %d: tensor<1x1xi8>) {
  %0 = model.integer_matmul %a, %b, %c, %d : (tensor<2x3xui8>, tensor<3x4xi8>, tensor<1x1xui8>, tensor<1x1xi8>) -> tensor<2x4xi32>
  // expected-error @+1 {{a zero point must have its operand's element type}}
  %1 = model.integer_matmul %a, %b, %d, %d : (tensor<2x3xui8>, tensor<3x4xi8>, tensor<1x1xi8>, tensor<1x1xi8>) -> tensor<2x4xi32>
  return
}

// -----

func.func @f(%a: tensor<2x3xui8>, %b: tensor<3x4xi8>, %c: tensor<2x1xui8>, %d: tensor<1x1xi8>, %e: tensor<1x3xui8>) {
  %0 = model.integer_matmul %a, %b, %c, %d : (tensor<2x3xui8>, tensor<3x4xi8>, tensor<2x1xui8>, tensor<1x1xi8>) -> tensor<2x4xi32>
  // expected-error @+1 {{a zero point does not broadcast to its operand}}
  %1 = model.integer_matmul %a, %b, %e, %d : (tensor<2x3xui8>, tensor<3x4xi8>, tensor<1x3xui8>, tensor<1x1xi8>) -> tensor<2x4xi32>
  return
}

// -----

func.func @f(%a: tensor<1x4x2xui8>, %b: tensor<3x1x2xi8>, %c: tensor<ui8>, %d: tensor<3xi8>, %e: tensor<1xi8>) {
  %0 = model.integer_conv %a, %b, %c, %d {layout = "channels_last", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x4x2xui8>, tensor<3x1x2xi8>, tensor<ui8>, tensor<3xi8>) -> tensor<1x4x3xi32>
  // expected-error @+1 {{the weight's zero points and its rows differ}}
  %1 = model.integer_conv %a, %b, %c, %e {layout = "channels_last", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x4x2xui8>, tensor<3x1x2xi8>, tensor<ui8>, tensor<1xi8>) -> tensor<1x4x3xi32>
  return
}

// -----

func.func @f(%a: tensor<4x5xui8>, %b: tensor<4x1xf32>) {
  %0 = model.dequantize_weight %a, %b {features = 7, bits = 5, group_size = 32} : (tensor<4x5xui8>, tensor<4x1xf32>) -> tensor<4x7xf32>
  // expected-error @+1 {{a weight of 5 or 6 bits has groups of a multiple of 32}}
  %1 = model.dequantize_weight %a, %b {features = 7, bits = 5, group_size = 16} : (tensor<4x5xui8>, tensor<4x1xf32>) -> tensor<4x7xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4xf32>, %b: tensor<4x4xi8>, %c: tensor<4x1xf32>) {
  %0 = model.quantized_linear %a, %b scale(%c) {group_size = 8} : (tensor<2x4xf32>, tensor<4x4xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the weight's groups must be a multiple of 8}}
  %1 = model.quantized_linear %a, %b scale(%c) {group_size = 4} : (tensor<2x4xf32>, tensor<4x4xi8>, tensor<4x1xf32>) -> tensor<2x4xf32>
  return
}
