// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<2x3xf32>) {
  %k0 = model.constant_shape [1, 3] : !model.shape<2>
  %0 = model.reduce_sum %a, %k0 : (tensor<2x3xf32>, !model.shape<2>) -> tensor<1x3xf32>
  // expected-error @+1 {{axes and a kept shape exclude each other}}
  %1 = model.reduce_sum %a, %k0 {axes = array<i64: 0>} : (tensor<2x3xf32>, !model.shape<2>) -> tensor<1x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  %k0 = model.constant_shape [1, 3] : !model.shape<2>
  %k1 = model.constant_shape [1, 2] : !model.shape<2>
  %0 = model.reduce_sum %a, %k0 : (tensor<2x3xf32>, !model.shape<2>) -> tensor<1x?xf32>
  // expected-error @+1 {{a kept size must be 1 or the input's}}
  %1 = model.reduce_sum %a, %k1 : (tensor<2x3xf32>, !model.shape<2>) -> tensor<1x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x1xf32>, %b: tensor<2x0xf32>) {
  %0 = model.arg_max %a {axis = 1} : (tensor<2x1xf32>) -> tensor<2xi64>
  // expected-error @+1 {{the axis is empty}}
  %1 = model.arg_max %b {axis = 1} : (tensor<2x0xf32>) -> tensor<2xi64>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  %0 = model.softmax %a {axis = 1} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{axis -1 is out of range for rank 2}}
  %1 = model.softmax %a {axis = -1} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  %k0 = model.constant_shape [-2] : !model.shape<1>
  %k1 = model.constant_shape [-3] : !model.shape<1>
  %0 = model.cumulate %a, %k0 : (tensor<2x3xf32>, !model.shape<1>) -> tensor<2x3xf32>
  // expected-error @+1 {{the axis is out of range}}
  %1 = model.cumulate %a, %k1 : (tensor<2x3xf32>, !model.shape<1>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  %k0 = model.constant_shape [3] : !model.shape<1>
  %k1 = model.constant_shape [4] : !model.shape<1>
  %0:2 = model.top_k %a, %k0 {axis = 0} : (tensor<3xf32>, !model.shape<1>) -> (tensor<?xf32>, tensor<?xi64>)
  // expected-error @+1 {{k is larger than the axis}}
  %1:2 = model.top_k %a, %k1 {axis = 0} : (tensor<3xf32>, !model.shape<1>) -> (tensor<?xf32>, tensor<?xi64>)
  return
}

// -----

func.func @f(%a: tensor<1x5x4xf32>, %b: tensor<1x1x5xf32>, %c: tensor<i64>, %d: tensor<f32>, %e: tensor<1x6x4xf32>) {
  %0 = model.non_max_suppression %a, %b, %c, %d, %d : (tensor<1x5x4xf32>, tensor<1x1x5xf32>, tensor<i64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  // expected-error @+1 {{the boxes' sizes and the scores' differ}}
  %1 = model.non_max_suppression %e, %b, %c, %d, %d : (tensor<1x6x4xf32>, tensor<1x1x5xf32>, tensor<i64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  return
}

// -----

func.func @f(%a: tensor<1x5x4xf32>, %b: tensor<1x1x5xf32>, %c: tensor<1xi64>, %d: tensor<f32>, %e: tensor<2xi64>) {
  %0 = model.non_max_suppression %a, %b, %c, %d, %d : (tensor<1x5x4xf32>, tensor<1x1x5xf32>, tensor<1xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  // expected-error @+1 {{a limit's number of elements and 1 differ}}
  %1 = model.non_max_suppression %a, %b, %e, %d, %d : (tensor<1x5x4xf32>, tensor<1x1x5xf32>, tensor<2xi64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  return
}
