// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: !model.state<tensor<2xf32>>, %b: tensor<2xf32>, %c: tensor<2xi32>) {
  model.write %a, %b : !model.state<tensor<2xf32>>, tensor<2xf32>
  // expected-error @+1 {{the value must have the state's element type}}
  model.write %a, %c : !model.state<tensor<2xf32>>, tensor<2xi32>
  return
}

// -----

func.func @f(%a: !model.state<tensor<2xf32>>, %b: tensor<?xf32>, %c: tensor<3xf32>) {
  model.write %a, %b : !model.state<tensor<2xf32>>, tensor<?xf32>
  // expected-error @+1 {{the value's sizes and the state's differ}}
  model.write %a, %c : !model.state<tensor<2xf32>>, tensor<3xf32>
  return
}

// -----

func.func @f(%a: !model.state<tensor<4xf32>>, %b: tensor<1xi64>, %c: tensor<1xf32>, %d: tensor<1xi32>) {
  model.update %a, %b, %c {axis = 0} : !model.state<tensor<4xf32>>, tensor<1xi64>, tensor<1xf32>
  // expected-error @+1 {{the updates must have the input's element type}}
  model.update %a, %b, %d {axis = 0} : !model.state<tensor<4xf32>>, tensor<1xi64>, tensor<1xi32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<1xi64>, %c: tensor<1xf32>, %d: tensor<2xf32>) {
  %0 = model.put %a, %b, %c {axis = 0} : (tensor<4xf32>, tensor<1xi64>, tensor<1xf32>) -> tensor<4xf32>
  // expected-error @+1 {{the updates and what the indices select differ}}
  %1 = model.put %a, %b, %d {axis = 0} : (tensor<4xf32>, tensor<1xi64>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x1x8xf32>, %b: !model.state<tensor<1x2x5x4xf32>>) {
  %0 = model.cached_attention %a, %b, %b {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  // expected-error @+1 {{heads must be a positive multiple of kv_heads}}
  %1 = model.cached_attention %a, %b, %b {heads = 3, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x1x8xf32>, %b: !model.state<tensor<1x2x5x4xf32>>, %c: tensor<2x1x8xf32>) {
  %0 = model.cached_attention %a, %b, %b {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  // expected-error @+1 {{the batch sizes differ}}
  %1 = model.cached_attention %c, %b, %b {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<2x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x1x8xf32>, %b: !model.state<tensor<1x2x5x4xf32>>) {
  %0 = model.cached_attention %a, %b, %b {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  // expected-error @+1 {{the keys' heads and kv_heads differ}}
  %1 = model.cached_attention %a, %b, %b {heads = 2, kv_heads = 1, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x1x8xf32>, %b: !model.state<tensor<1x2x5x4xf32>>, %c: tensor<1x1x6xf32>) {
  %0 = model.cached_attention %a, %b, %b {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  // expected-error @+1 {{the query's features and the keys' differ}}
  %1 = model.cached_attention %c, %b, %b {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x6xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x1x8xf32>, %b: !model.state<tensor<1x2x5x4xf32>>, %c: !model.state<tensor<1x2x6x4xf32>>) {
  %0 = model.cached_attention %a, %b, %b {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x5x4xf32>>) -> tensor<1x1x8xf32>
  // expected-error @+1 {{the values' sizes and the keys' differ}}
  %1 = model.cached_attention %a, %b, %c {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x1x8xf32>, !model.state<tensor<1x2x5x4xf32>>, !model.state<tensor<1x2x6x4xf32>>) -> tensor<1x1x8xf32>
  return
}
