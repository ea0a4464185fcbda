// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<2x3xf32>, %b: tensor<1xf32>, %c: tensor<4xf32>) {
  %0 = model.add %a, %b : (tensor<2x3xf32>, tensor<1xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{sizes 3 and 4 do not broadcast}}
  %1 = model.add %a, %c : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xf64>) {
  %0 = model.add %a, %a : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{the operands' element types differ}}
  %1 = model.add %a, %b : (tensor<2xf32>, tensor<2xf64>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  %0 = model.less %a, %a : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  // expected-error @+1 {{the operands' element types differ}}
  %1 = model.less %a, %b : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xi1>
  return
}

// -----

func.func @f(%a: tensor<2xi1>, %b: tensor<2xf32>, %c: tensor<2xf16>) {
  %0 = model.where %a, %b, %b : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{the operands' element types differ}}
  %1 = model.where %a, %b, %c : (tensor<2xi1>, tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  %0 = model.exp %a : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error @+1 {{gives 'tensor<2xf32>', not 'tensor<3xf32>'}}
  %1 = model.exp %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  %0 = model.gated %a, %a {activation = "silu"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{failed to satisfy constraint: one of none, gelu}}
  %1 = model.gated %a, %a {activation = "swish"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf16>, %b: tensor<2xi32>) {
  %0 = model.exp %a : (tensor<2xf16>) -> tensor<2xf16>
  // expected-error @+1 {{must be ranked tensor of floats}}
  %1 = model.exp %b : (tensor<2xi32>) -> tensor<2xf16>
  return
}
