// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<1x2xf32>) {
  %0 = model.max_pool %a {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  // expected-error @+1 {{operand 0 has rank 2, but needs at least 3}}
  %1 = model.max_pool %b {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2xf32>) -> tensor<1x2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>) {
  %0 = model.max_pool %a {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  // expected-error @+1 {{each spatial axis needs a positive stride}}
  %1 = model.max_pool %a {strides = array<i64: 0>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>) {
  %0 = model.max_pool %a {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  // expected-error @+1 {{each spatial axis needs a positive dilation}}
  %1 = model.max_pool %a {strides = array<i64: 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>) {
  %0 = model.max_pool %a {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x?xf32>
  // expected-error @+1 {{each spatial axis needs two pads that are not negative}}
  %1 = model.max_pool %a {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, -1>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x?xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>) {
  %0 = model.avg_pool %a {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 1>} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  // expected-error @+1 {{each spatial axis needs a positive kernel size}}
  %1 = model.avg_pool %a {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, kernel = array<i64: 0>} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<3x2x1xf32>, %c: tensor<3x2x0xf32>) {
  %0 = model.conv %a, %b {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> tensor<1x3x?xf32>
  // expected-error @+1 {{the window is empty}}
  %1 = model.conv %a, %c {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x0xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<3x2x1xf32>) {
  %0 = model.conv %a, %b {groups = 1, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> tensor<1x3x4xf32>
  // expected-error @+1 {{there must be a group}}
  %1 = model.conv %a, %b {groups = 0, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<3x2x1xf32>, %c: tensor<3x1x1xf32>) {
  %0 = model.conv %a, %b {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> tensor<1x3x4xf32>
  // expected-error @+1 {{the input's and the weight's channels differ}}
  %1 = model.conv %a, %c {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x1x1xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<4x1x1xf32>, %c: tensor<3x1x1xf32>) {
  %0 = model.conv %a, %b {groups = 2, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<4x1x1xf32>) -> tensor<1x?x4xf32>
  // expected-error @+1 {{the output channels do not divide into the groups}}
  %1 = model.conv %a, %c {groups = 2, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x1x1xf32>) -> tensor<1x?x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<3x2x1xf32>, %c: tensor<3xf32>, %d: tensor<2xf32>) {
  %0 = model.conv %a, %b, %c {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>, tensor<3xf32>) -> tensor<1x3x4xf32>
  // expected-error @+1 {{the bias and the output channels differ}}
  %1 = model.conv %a, %b, %d {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>, tensor<2xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<3x2x1xf32>, %c: tensor<1x3x4xf32>, %d: tensor<1x3x1xf32>) {
  %0 = model.conv %a, %b residual(%c) {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>, tensor<1x3x4xf32>) -> tensor<1x3x4xf32>
  // expected-error @+1 {{the residual and the result differ}}
  %1 = model.conv %a, %b residual(%d) {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<2x3x1xf32>) {
  %0 = model.conv_transpose %a, %b {padding = "explicit", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, output_padding = array<i64: 0>} : (tensor<1x2x4xf32>, tensor<2x3x1xf32>) -> tensor<1x3x4xf32>
  // expected-error @+1 {{the padding must be explicit}}
  %1 = model.conv_transpose %a, %b {padding = "same_upper", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, output_padding = array<i64: 0>} : (tensor<1x2x4xf32>, tensor<2x3x1xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<2x3x1xf32>) {
  %0 = model.conv_transpose %a, %b {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, output_padding = array<i64: 0>} : (tensor<1x2x4xf32>, tensor<2x3x1xf32>) -> tensor<1x3x?xf32>
  // expected-error @+1 {{each spatial axis needs an output padding}}
  %1 = model.conv_transpose %a, %b {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, output_padding = array<i64: -1>} : (tensor<1x2x4xf32>, tensor<2x3x1xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4xf32>, %b: tensor<2x3x1xf32>) {
  %0 = model.conv_transpose %a, %b {groups = 2, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, output_padding = array<i64: 0>} : (tensor<1x2x4xf32>, tensor<2x3x1xf32>) -> tensor<1x?x4xf32>
  // expected-error @+1 {{the input channels do not divide into the groups}}
  %1 = model.conv_transpose %a, %b {groups = 3, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>, output_padding = array<i64: 0>} : (tensor<1x2x4xf32>, tensor<2x3x1xf32>) -> tensor<1x?x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x4xf32>, %b: tensor<4x1x1x1xf32>) {
  %0 = model.separable_conv %a, %b {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x4xf32>, tensor<4x1x1x1xf32>) -> tensor<1x4x4x4xf32>
  // expected-error @+1 {{the layout must be channels-last}}
  %1 = model.separable_conv %a, %b {layout = "channels_first", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x4xf32>, tensor<4x1x1x1xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x2xf32>, %b: tensor<2x1x1x1xf32>, %c: tensor<2x1x1x2xf32>, %d: tensor<2xf32>) {
  %0 = model.separable_conv %a, %b expand(%c) expand_bias(%d) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<2x1x1x1xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  // expected-error @+1 {{a bias or a residual lacks its pointwise weight}}
  %1 = model.separable_conv %a, %b expand_bias(%d) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x2xf32>, %b: tensor<2x1x1x1xf32>, %c: tensor<2x1x1x2xf32>) {
  %0 = model.separable_conv %a, %b {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<2x1x1x1xf32>) -> tensor<1x4x4x2xf32>
  // expected-error @+1 {{a depthwise weight's inputs and one differ}}
  %1 = model.separable_conv %a, %c {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<2x1x1x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x2xf32>, %b: tensor<2x1x1x1xf32>, %c: tensor<2xf32>, %d: tensor<3xf32>) {
  %0 = model.separable_conv %a, %b, %c {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  // expected-error @+1 {{the bias and the channels differ}}
  %1 = model.separable_conv %a, %b, %d {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<2x1x1x1xf32>, tensor<3xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x2xf32>, %b: tensor<6x1x1x1xf32>, %c: tensor<6x1x1x2xf32>, %d: tensor<6x1x1x3xf32>) {
  %0 = model.separable_conv %a, %b expand(%c) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<6x1x1x1xf32>, tensor<6x1x1x2xf32>) -> tensor<1x4x4x6xf32>
  // expected-error @+1 {{the expansion's weight and the channels differ}}
  %1 = model.separable_conv %a, %b expand(%d) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<6x1x1x1xf32>, tensor<6x1x1x3xf32>) -> tensor<1x4x4x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x2xf32>, %b: tensor<6x1x1x1xf32>, %c: tensor<6x1x1x2xf32>, %d: tensor<6xf32>, %e: tensor<2xf32>) {
  %0 = model.separable_conv %a, %b expand(%c) expand_bias(%d) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<6x1x1x1xf32>, tensor<6x1x1x2xf32>, tensor<6xf32>) -> tensor<1x4x4x6xf32>
  // expected-error @+1 {{the expansion's bias and the channels differ}}
  %1 = model.separable_conv %a, %b expand(%c) expand_bias(%e) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x2xf32>, tensor<6x1x1x1xf32>, tensor<6x1x1x2xf32>, tensor<2xf32>) -> tensor<1x4x4x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x6xf32>, %b: tensor<6x1x1x1xf32>, %c: tensor<2x1x1x6xf32>, %d: tensor<2x1x1x5xf32>) {
  %0 = model.separable_conv %a, %b project(%c) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x6xf32>, tensor<6x1x1x1xf32>, tensor<2x1x1x6xf32>) -> tensor<1x4x4x2xf32>
  // expected-error @+1 {{the projection's weight and the channels differ}}
  %1 = model.separable_conv %a, %b project(%d) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x6xf32>, tensor<6x1x1x1xf32>, tensor<2x1x1x5xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x6xf32>, %b: tensor<6x1x1x1xf32>, %c: tensor<2x1x1x6xf32>, %d: tensor<2xf32>, %e: tensor<6xf32>) {
  %0 = model.separable_conv %a, %b project(%c) project_bias(%d) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x6xf32>, tensor<6x1x1x1xf32>, tensor<2x1x1x6xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  // expected-error @+1 {{the projection's bias and the output channels differ}}
  %1 = model.separable_conv %a, %b project(%c) project_bias(%e) {layout = "channels_last", strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x6xf32>, tensor<6x1x1x1xf32>, tensor<2x1x1x6xf32>, tensor<6xf32>) -> tensor<1x4x4x2xf32>
  return
}
