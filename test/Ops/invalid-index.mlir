// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<1x1x1x1x1xf32>, %b: tensor<1x1x1x1xi64>, %c: tensor<1x1x1x1x1xi64>) {
  %0 = model.gather %a, %b {axis = 0} : (tensor<1x1x1x1x1xf32>, tensor<1x1x1x1xi64>) -> tensor<1x1x1x1x1x1x1x1xf32>
  // expected-error @+1 {{the result's rank would be above 8}}
  %1 = model.gather %a, %c {axis = 0} : (tensor<1x1x1x1x1xf32>, tensor<1x1x1x1x1xi64>) -> tensor<1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<5x3xi64>, %c: tensor<5x4xi64>) {
  %0 = model.gather_elements %a, %b {axis = 0} : (tensor<2x3xf32>, tensor<5x3xi64>) -> tensor<5x?xf32>
  // expected-error @+1 {{the indices are larger than the input}}
  %1 = model.gather_elements %a, %c {axis = 0} : (tensor<2x3xf32>, tensor<5x4xi64>) -> tensor<5x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<5x2xi64>, %c: tensor<5x?xi64>) {
  %0 = model.gather_nd %a, %b : (tensor<2x3xf32>, tensor<5x2xi64>) -> tensor<5xf32>
  // expected-error @+1 {{the indices' last dimension must be static}}
  %1 = model.gather_nd %a, %c : (tensor<2x3xf32>, tensor<5x?xi64>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<5x2xi64>, %c: tensor<5x3xi64>) {
  %0 = model.gather_nd %a, %b : (tensor<2x3xf32>, tensor<5x2xi64>) -> tensor<5xf32>
  // expected-error @+1 {{the index tuples are too long}}
  %1 = model.gather_nd %a, %c : (tensor<2x3xf32>, tensor<5x3xi64>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x1xi64>, %c: tensor<3x1xi64>) {
  %0 = model.gather_nd %a, %b {batch_dims = 1} : (tensor<2x3xf32>, tensor<2x1xi64>) -> tensor<?xf32>
  // expected-error @+1 {{the batch sizes differ: 2 and 3}}
  %1 = model.gather_nd %a, %c {batch_dims = 1} : (tensor<2x3xf32>, tensor<3x1xi64>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<2x1xi64>, %c: tensor<2xf32>, %d: tensor<2xi32>) {
  %0 = model.scatter_nd %a, %b, %c : (tensor<4xf32>, tensor<2x1xi64>, tensor<2xf32>) -> tensor<4xf32>
  // expected-error @+1 {{the updates must have the input's element type}}
  %1 = model.scatter_nd %a, %b, %d : (tensor<4xf32>, tensor<2x1xi64>, tensor<2xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<2x1xi64>, %c: tensor<2xf32>, %d: tensor<2x1xf32>) {
  %0 = model.scatter_nd %a, %b, %c : (tensor<4xf32>, tensor<2x1xi64>, tensor<2xf32>) -> tensor<4xf32>
  // expected-error @+1 {{the updates and what the indices select differ in rank}}
  %1 = model.scatter_nd %a, %b, %d : (tensor<4xf32>, tensor<2x1xi64>, tensor<2x1xf32>) -> tensor<4xf32>
  return
}
