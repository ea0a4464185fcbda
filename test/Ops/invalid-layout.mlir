// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<?xf32>) {
  %0 = model.compute_shape [d0] of %a[0] : (tensor<?xf32>) -> !model.shape<1>
  // expected-error @+1 {{the expression is malformed or too deep}}
  %1 = model.compute_shape [d1] of %a[0] : (tensor<?xf32>) -> !model.shape<1>
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  %0 = model.compute_shape [d0] of %a[0] : (tensor<?xf32>) -> !model.shape<1>
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %1 = model.compute_shape [d0] of %a[1] : (tensor<?xf32>) -> !model.shape<1>
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  %0 = model.compute_shape [d0] of %a[0] : (tensor<?xf32>) -> tensor<i32>
  // expected-error @+1 {{the result must be i64, i32 or boolean}}
  %1 = model.compute_shape [d0] of %a[0] : (tensor<?xf32>) -> tensor<f32>
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  %0 = model.compute_shape [d0] of %a[0] : (tensor<?xf32>) -> !model.shape<1>
  // expected-error @+1 {{the result needs one element for each expression}}
  %1 = model.compute_shape [d0] of %a[0] : (tensor<?xf32>) -> !model.shape<2>
  return
}

// -----

func.func @f(%a: tensor<2xi64>, %b: tensor<?xi64>) {
  %0 = model.to_shape %a : (tensor<2xi64>) -> !model.shape<2>
  // expected-error @+1 {{a list of sizes needs a static length}}
  %1 = model.to_shape %b : (tensor<?xi64>) -> !model.shape<2>
  return
}

// -----

func.func @f(%a: tensor<6xf32>) {
  %k0 = model.constant_shape [-1, 2] : !model.shape<2>
  %k1 = model.constant_shape [-1, -1] : !model.shape<2>
  %0 = model.reshape %a, %k0 : (tensor<6xf32>, !model.shape<2>) -> tensor<?x?xf32>
  // expected-error @+1 {{only one size can be inferred}}
  %1 = model.reshape %a, %k1 : (tensor<6xf32>, !model.shape<2>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%a: tensor<6xf32>) {
  %k0 = model.constant_shape [3, 2] : !model.shape<2>
  %k1 = model.constant_shape [4, 2] : !model.shape<2>
  %0 = model.reshape %a, %k0 : (tensor<6xf32>, !model.shape<2>) -> tensor<?x?xf32>
  // expected-error @+1 {{the numbers of elements differ: 6 and 8}}
  %1 = model.reshape %a, %k1 : (tensor<6xf32>, !model.shape<2>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  %k0 = model.constant_shape [-2, 0] : !model.shape<2>
  %k1 = model.constant_shape [-3, 0] : !model.shape<2>
  %0 = model.pad %a, %k0 {axes = array<i64: 0>} : (tensor<2xf32>, !model.shape<2>) -> tensor<?xf32>
  // expected-error @+1 {{a size would be negative}}
  %1 = model.pad %a, %k1 {axes = array<i64: 0>} : (tensor<2xf32>, !model.shape<2>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  %k0 = model.constant_shape [2] : !model.shape<1>
  %k1 = model.constant_shape [4611686018427387904] : !model.shape<1>
  %0 = model.tile %a, %k0 : (tensor<4xf32>, !model.shape<1>) -> tensor<?xf32>
  // expected-error @+1 {{a size overflows 64 bits}}
  %1 = model.tile %a, %k1 : (tensor<4xf32>, !model.shape<1>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<1xf32>) {
  %k0 = model.constant_shape [2] : !model.shape<1>
  %k1 = model.constant_shape [2305843009213693952] : !model.shape<1>
  %0 = model.expand %a, %k0 : (tensor<1xf32>, !model.shape<1>) -> tensor<?xf32>
  // expected-error @+1 {{the result is too large}}
  %1 = model.expand %a, %k1 : (tensor<1xf32>, !model.shape<1>) -> tensor<?xf32>
  return
}

// -----

func.func @f() {
  %k0 = model.constant dense<0> : tensor<i64>
  %k1 = model.constant dense<4> : tensor<i64>
  %k2 = model.constant dense<1> : tensor<i64>
  %0 = model.range %k0, %k1, %k2 : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  // expected-error @+1 {{a size is divided by zero}}
  %1 = model.range %k0, %k1, %k0 : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  return
}

// -----

func.func @f(%a: tensor<1x2xf32>) {
  %0 = model.squeeze %a {axes = array<i64: 0>} : (tensor<1x2xf32>) -> tensor<?xf32>
  // expected-error @+1 {{a squeezed size and 1 differ: 2 and 1}}
  %1 = model.squeeze %a {axes = array<i64: 1>} : (tensor<1x2xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  %0 = model.unsqueeze %a {axes = array<i64: 0, 1>} : (tensor<2xf32>) -> tensor<?x?x?xf32>
  // expected-error @+1 {{an axis is repeated}}
  %1 = model.unsqueeze %a {axes = array<i64: 0, 0>} : (tensor<2xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @f(%a: tensor<1x1x1x1x1x1x1xf32>, %b: tensor<1x1x1x1x1x1x1x1xf32>) {
  %0 = model.unsqueeze %a {axes = array<i64: 0>} : (tensor<1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1xf32>
  // expected-error @+1 {{the result's rank would be above 8}}
  %1 = model.unsqueeze %b {axes = array<i64: 0>} : (tensor<1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  %0 = model.permute %a {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  // expected-error @+1 {{perm must list every axis}}
  %1 = model.permute %a {perm = array<i64: 1>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  %k0 = model.constant_shape [2] : !model.shape<1>
  %k1 = model.constant_shape [2, 2] : !model.shape<2>
  %0 = model.tile %a, %k0 : (tensor<2xf32>, !model.shape<1>) -> tensor<4xf32>
  // expected-error @+1 {{operand 1 has 2 entries, but needs 1}}
  %1 = model.tile %a, %k1 : (tensor<2xf32>, !model.shape<2>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  %k0 = model.constant_shape [0] : !model.shape<1>
  %k1 = model.constant_shape [4] : !model.shape<1>
  %k2 = model.constant_shape [2] : !model.shape<1>
  %0 = model.slice %a, %k0, %k1, %k2 {axes = array<i64: 0>} : (tensor<4xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<?xf32>
  // expected-error @+1 {{a step is zero}}
  %1 = model.slice %a, %k0, %k1, %k0 {axes = array<i64: 0>} : (tensor<4xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  %0 = model.concat %a, %a {axis = 0} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  // expected-error @+1 {{sizes beside the axis differ: 3 and 4}}
  %1 = model.concat %a, %b {axis = 0} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<1x3xf32>, %c: tensor<3xf32>) {
  %0 = model.concat %a, %b {axis = 0} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<?x3xf32>
  // expected-error @+1 {{operand 1 has rank 1, but needs 2}}
  %1 = model.concat %a, %c {axis = 0} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  %0 = model.concat %a, %a {axis = 0} : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  // expected-error @+1 {{the operands' element types differ}}
  %1 = model.concat %a, %b {axis = 0} : (tensor<2xf32>, tensor<2xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<f32>, %c: tensor<i32>) {
  %k0 = model.constant_shape [1, 1] : !model.shape<2>
  %0 = model.pad %a, %k0, %b {axes = array<i64: 0>} : (tensor<2xf32>, !model.shape<2>, tensor<f32>) -> tensor<4xf32>
  // expected-error @+1 {{the value must have the input's element type}}
  %1 = model.pad %a, %k0, %c {axes = array<i64: 0>} : (tensor<2xf32>, !model.shape<2>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<1xf32>) {
  %k0 = model.constant_shape [1, 1] : !model.shape<2>
  %0 = model.pad %a, %k0, %b {axes = array<i64: 0>} : (tensor<2xf32>, !model.shape<2>, tensor<1xf32>) -> tensor<4xf32>
  // expected-error @+1 {{the value's number of elements and 1 differ}}
  %1 = model.pad %a, %k0, %a {axes = array<i64: 0>} : (tensor<2xf32>, !model.shape<2>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<f32>, %b: tensor<f64>) {
  %0 = model.range %a, %a, %a : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
  // expected-error @+1 {{the operands' element types differ}}
  %1 = model.range %a, %b, %a : (tensor<f32>, tensor<f64>, tensor<f32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<f32>, %b: tensor<1xf32>, %c: tensor<2xf32>) {
  %0 = model.range %a, %b, %a : (tensor<f32>, tensor<1xf32>, tensor<f32>) -> tensor<?xf32>
  // expected-error @+1 {{an operand's number of elements and 1 differ}}
  %1 = model.range %a, %c, %a : (tensor<f32>, tensor<2xf32>, tensor<f32>) -> tensor<?xf32>
  return
}

// -----

func.func @f() {
  %k0 = model.constant dense<0.0> : tensor<f32>
  %k1 = model.constant dense<4.0> : tensor<f32>
  %k2 = model.constant dense<1.0> : tensor<f32>
  %0 = model.range %k0, %k1, %k2 : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
  // expected-error @+1 {{the range does not end}}
  %1 = model.range %k0, %k1, %k0 : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
  return
}
