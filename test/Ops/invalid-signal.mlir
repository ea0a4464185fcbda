// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<4xf32>) {
  %k0 = model.constant dense<0.5> : tensor<1xf32>
  %k1 = model.constant dense<0.0> : tensor<1xf32>
  %0 = model.resize %a scales(%k0) {axes = array<i64: 0>} : (tensor<4xf32>, tensor<1xf32>) -> tensor<?xf32>
  // expected-error @+1 {{a scale must be positive}}
  %1 = model.resize %a scales(%k1) {axes = array<i64: 0>} : (tensor<4xf32>, tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<2xf32>) {
  %k0 = model.constant_shape [2] : !model.shape<1>
  %0 = model.resize %a sizes(%k0) roi(%b) {axes = array<i64: 0>, coordinates = "tf_crop_and_resize"} : (tensor<4xf32>, !model.shape<1>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{a region of interest goes with tf_crop_and_resize}}
  %1 = model.resize %a sizes(%k0) roi(%b) {axes = array<i64: 0>, coordinates = "asymmetric"} : (tensor<4xf32>, !model.shape<1>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  %k0 = model.constant_shape [2] : !model.shape<1>
  %0 = model.resize %a sizes(%k0) {axes = array<i64: 0>} : (tensor<4xf32>, !model.shape<1>) -> tensor<2xf32>
  // expected-error @+1 {{sizes or scales must be given}}
  %1 = model.resize %a {axes = array<i64: 0>} : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4x4xf32>, %b: tensor<1x3x3x2xf32>, %c: tensor<1x3x3x3xf32>) {
  %0 = model.grid_sample %a, %b : (tensor<1x2x4x4xf32>, tensor<1x3x3x2xf32>) -> tensor<1x2x3x3xf32>
  // expected-error @+1 {{the grid's coordinates and the spatial axes differ}}
  %1 = model.grid_sample %a, %c : (tensor<1x2x4x4xf32>, tensor<1x3x3x3xf32>) -> tensor<1x2x3x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4x1xf32>, %b: tensor<1x3x3x2xf32>, %c: tensor<1x2x4x0xf32>) {
  %0 = model.grid_sample %a, %b : (tensor<1x2x4x1xf32>, tensor<1x3x3x2xf32>) -> tensor<1x2x3x3xf32>
  // expected-error @+1 {{the input is empty}}
  %1 = model.grid_sample %c, %b : (tensor<1x2x4x0xf32>, tensor<1x3x3x2xf32>) -> tensor<1x2x3x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x4x4xf32>, %b: tensor<3x4xf32>, %c: tensor<3xi64>, %d: tensor<3x5xf32>) {
  %0 = model.roi_align %a, %b, %c {height = 2, width = 2, sampling_ratio = 0, scale = 1.0 : f32} : (tensor<1x2x4x4xf32>, tensor<3x4xf32>, tensor<3xi64>) -> tensor<3x2x2x2xf32>
  // expected-error @+1 {{the regions' sizes and the expected ones differ}}
  %1 = model.roi_align %a, %d, %c {height = 2, width = 2, sampling_ratio = 0, scale = 1.0 : f32} : (tensor<1x2x4x4xf32>, tensor<3x5xf32>, tensor<3xi64>) -> tensor<3x2x2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<4x1xf32>) {
  %k0 = model.constant_shape [1] : !model.shape<1>
  %k1 = model.constant_shape [0] : !model.shape<1>
  %0 = model.dft %a, %k0 {axis = 0} : (tensor<4x1xf32>, !model.shape<1>) -> tensor<?x2xf32>
  // expected-error @+1 {{the length must be positive}}
  %1 = model.dft %a, %k1 {axis = 0} : (tensor<4x1xf32>, !model.shape<1>) -> tensor<?x2xf32>
  return
}

// -----

func.func @f(%a: tensor<4x2xf32>, %b: tensor<4x3xf32>) {
  %k0 = model.constant_shape [4] : !model.shape<1>
  %0 = model.dft %a, %k0 {axis = 0} : (tensor<4x2xf32>, !model.shape<1>) -> tensor<4x2xf32>
  // expected-error @+1 {{the last dimension must be 1 or 2}}
  %1 = model.dft %b, %k0 {axis = 0} : (tensor<4x3xf32>, !model.shape<1>) -> tensor<4x2xf32>
  return
}
