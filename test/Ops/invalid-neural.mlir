// RUN: model-opt %s --split-input-file --verify-diagnostics

// Each function has an operator that is valid, and then its nearest that is not.

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<3x4xf64>) {
  %0 = model.matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the operands' element types differ}}
  %1 = model.matmul %a, %c : (tensor<2x3xf32>, tensor<3x4xf64>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<5x4xf32>) {
  %0 = model.matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the inner sizes differ: 3 and 5}}
  %1 = model.matmul %a, %c : (tensor<2x3xf32>, tensor<5x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3xf32>, %b: tensor<3x4xf32>, %c: tensor<3xf32>) {
  %0 = model.matmul %a, %b : (tensor<1x3xf32>, tensor<3x4xf32>) -> tensor<1x4xf32>
  // expected-error @+1 {{operand 0 has rank 1, but needs at least 2}}
  %1 = model.matmul %c, %b : (tensor<3xf32>, tensor<3x4xf32>) -> tensor<1x4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<2x3xf32>, %c: tensor<3x4xf32>, %d: tensor<2xf32>) {
  %0 = model.addmm %a, %b, %c : (tensor<4xf32>, tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  // expected-error @+1 {{the bias does not broadcast to the product}}
  %1 = model.addmm %d, %b, %c : (tensor<2xf32>, tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>) {
  %0 = model.linear %a, %b {weight_layout = "in_out"} : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  // expected-error @+1 {{the input's and the weight's features differ: 3 and 5}}
  %1 = model.linear %a, %b {weight_layout = "out_in"} : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>, %c: tensor<5xf32>, %d: tensor<3xf32>) {
  %0 = model.linear %a, %b, %c {weight_layout = "out_in"} : (tensor<2x3xf32>, tensor<5x3xf32>, tensor<5xf32>) -> tensor<2x5xf32>
  // expected-error @+1 {{the bias and the output features differ}}
  %1 = model.linear %a, %b, %d {weight_layout = "out_in"} : (tensor<2x3xf32>, tensor<5x3xf32>, tensor<3xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>, %c: tensor<2x5xf32>, %d: tensor<1x5xf32>) {
  %0 = model.linear %a, %b residual(%c) {weight_layout = "out_in"} : (tensor<2x3xf32>, tensor<5x3xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  // expected-error @+1 {{the residual and the result differ}}
  %1 = model.linear %a, %b residual(%d) {weight_layout = "out_in"} : (tensor<2x3xf32>, tensor<5x3xf32>, tensor<1x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3xf32>, %c: tensor<2xf32>) {
  %0 = model.batch_norm %a, %b, %b, %b, %b {epsilon = 0.1 : f32} : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{the statistics and the channels differ}}
  %1 = model.batch_norm %a, %b, %b, %b, %c {epsilon = 0.1 : f32} : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3xf32>, %c: tensor<2xf32>) {
  %0 = model.rms_norm %a scale(%b) {epsilon = 0.1 : f32} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{the scale and the features differ}}
  %1 = model.rms_norm %a scale(%c) {epsilon = 0.1 : f32} : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3xf32>, %c: tensor<2xf32>) {
  %0 = model.layer_norm %a bias(%b) {epsilon = 0.1 : f32} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{the bias and the features differ}}
  %1 = model.layer_norm %a bias(%c) {epsilon = 0.1 : f32} : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x3x4xf32>) {
  %0 = model.rotary_embedding %a, %b, %b {heads = 1} : (tensor<1x3x8xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{there must be a head}}
  %1 = model.rotary_embedding %a, %b, %b {heads = 0} : (tensor<1x3x8xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x3x2xf32>) {
  %0 = model.rotary_embedding %a, %b, %b {heads = 4} : (tensor<1x3x8xf32>, tensor<1x3x2xf32>, tensor<1x3x2xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{the features do not divide into the heads}}
  %1 = model.rotary_embedding %a, %b, %b {heads = 3} : (tensor<1x3x8xf32>, tensor<1x3x2xf32>, tensor<1x3x2xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x3x4xf32>, %c: tensor<1x3x2xf32>) {
  %0 = model.rotary_embedding %a, %b, %b {heads = 2} : (tensor<1x3x8xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{cos and sin differ}}
  %1 = model.rotary_embedding %a, %b, %c {heads = 2} : (tensor<1x3x8xf32>, tensor<1x3x4xf32>, tensor<1x3x2xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x3x4xf32>, %c: tensor<1x5x8xf32>) {
  %0 = model.rotary_embedding %a, %b, %b {heads = 2} : (tensor<1x3x8xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x?x8xf32>
  // expected-error @+1 {{cos and sin do not broadcast to the tokens}}
  %1 = model.rotary_embedding %c, %b, %b {heads = 2} : (tensor<1x5x8xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x?x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x3x4xf32>) {
  %0 = model.rotary_embedding %a, %b, %b {heads = 2} : (tensor<1x3x8xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{cos and sin are wider than a head}}
  %1 = model.rotary_embedding %a, %b, %b {heads = 4} : (tensor<1x3x8xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x3x2xf32>, %c: tensor<1x3x3xf32>) {
  %0 = model.rotary_embedding %a, %b, %b {heads = 2} : (tensor<1x3x8xf32>, tensor<1x3x2xf32>, tensor<1x3x2xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{cos and sin need an even width}}
  %1 = model.rotary_embedding %a, %c, %c {heads = 2} : (tensor<1x3x8xf32>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>) {
  %0 = model.attention %a, %a, %a {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{heads must be a positive multiple of kv_heads}}
  %1 = model.attention %a, %a, %a {heads = 1, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<2x3x8xf32>) {
  %0 = model.attention %a, %a, %a {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{the batch sizes differ}}
  %1 = model.attention %b, %a, %a {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<2x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x4x8xf32>) {
  %0 = model.attention %a, %a, %a {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{the keys' sizes and the expected ones differ}}
  %1 = model.attention %a, %b, %a {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x4x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x2x5x4xf32>, %c: tensor<1x1x5x4xf32>) {
  %0:3 = model.attention %a, %a, %a past(%b, %b) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x2x5x4xf32>, tensor<1x2x5x4xf32>) -> (tensor<1x3x8xf32>, tensor<1x2x8x4xf32>, tensor<1x2x8x4xf32>)
  // expected-error @+1 {{the past keys' sizes and the expected ones differ}}
  %1:3 = model.attention %a, %a, %a past(%c, %b) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x1x5x4xf32>, tensor<1x2x5x4xf32>) -> (tensor<1x3x8xf32>, tensor<1x2x8x4xf32>, tensor<1x2x8x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<1x2x5x4xf32>, %c: tensor<1x2x6x4xf32>) {
  %0:3 = model.attention %a, %a, %a past(%b, %b) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x2x5x4xf32>, tensor<1x2x5x4xf32>) -> (tensor<1x3x8xf32>, tensor<1x2x8x4xf32>, tensor<1x2x8x4xf32>)
  // expected-error @+1 {{the past values' sizes and the expected ones differ}}
  %1:3 = model.attention %a, %a, %a past(%b, %c) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x2x5x4xf32>, tensor<1x2x6x4xf32>) -> (tensor<1x3x8xf32>, tensor<1x2x8x4xf32>, tensor<1x2x8x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<3xi1>, %c: tensor<2xi1>) {
  %0 = model.attention %a, %a, %a mask(%b) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<3xi1>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{the mask does not broadcast to the scores}}
  %1 = model.attention %a, %a, %a mask(%c) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<2xi1>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<2x1x1x1x3xf32>, %c: tensor<2x1x1x1x3xi1>) {
  %0 = model.attention %a, %a, %a mask(%b) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<2x1x1x1x3xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{a mask that selects must be floats}}
  %1 = model.attention %a, %a, %a mask(%c) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<2x1x1x1x3xi1>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>, %b: tensor<2x1x1x1x3xf32>, %c: tensor<1x1x1x1x3xf32>) {
  %0 = model.attention %a, %a, %a mask(%b) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<2x1x1x1x3xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{the parts of a mask that selects and two differ}}
  %1 = model.attention %a, %a, %a mask(%c) {heads = 2, kv_heads = 2, scale = 1.0 : f32} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x1x1x1x3xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x3x8xf32>) {
  %0 = model.attention %a, %a, %a {heads = 2, kv_heads = 2, scale = 1.0 : f32, zero_masked_rows = "nan"} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  // expected-error @+1 {{a boolean, or the text nan}}
  %1 = model.attention %a, %a, %a {heads = 2, kv_heads = 2, scale = 1.0 : f32, zero_masked_rows = "all"} : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @f(%a: tensor<5x2x4xf32>, %b: tensor<1x4x4xf32>, %c: tensor<1x2x4xf32>) {
  %0:2 = model.rnn %a, %b hidden(%c) : (tensor<5x2x4xf32>, tensor<1x4x4xf32>, tensor<1x2x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  // expected-error @+1 {{an operand does not apply to this layer}}
  %1:2 = model.rnn %a, %b cell(%c) : (tensor<5x2x4xf32>, tensor<1x4x4xf32>, tensor<1x2x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<5x2x12xf32>, %b: tensor<1x12x4xf32>, %c: tensor<5x2x16xf32>) {
  %0:2 = model.gru %a, %b : (tensor<5x2x12xf32>, tensor<1x12x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  // expected-error @+1 {{the projection's features and the gates' differ}}
  %1:2 = model.gru %c, %b : (tensor<5x2x16xf32>, tensor<1x12x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<5x2x12xf32>, %b: tensor<1x12x4xf32>, %c: tensor<2x12x4xf32>) {
  %0:2 = model.gru %a, %b : (tensor<5x2x12xf32>, tensor<1x12x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  // expected-error @+1 {{the weight's sizes and the expected ones differ}}
  %1:2 = model.gru %a, %c : (tensor<5x2x12xf32>, tensor<2x12x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<5x2x4xf32>, %b: tensor<1x4x4xf32>, %c: tensor<1x2x4xf32>, %d: tensor<1x1x4xf32>) {
  %0:2 = model.rnn %a, %b hidden(%c) : (tensor<5x2x4xf32>, tensor<1x4x4xf32>, tensor<1x2x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  // expected-error @+1 {{the initial state's sizes and the expected ones differ}}
  %1:2 = model.rnn %a, %b hidden(%d) : (tensor<5x2x4xf32>, tensor<1x4x4xf32>, tensor<1x1x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<5x2x16xf32>, %b: tensor<1x16x4xf32>, %c: tensor<1x2x4xf32>, %d: tensor<1x1x4xf32>) {
  %0:3 = model.lstm %a, %b cell(%c) : (tensor<5x2x16xf32>, tensor<1x16x4xf32>, tensor<1x2x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>, tensor<1x2x4xf32>)
  // expected-error @+1 {{the initial cell's sizes and the expected ones differ}}
  %1:3 = model.lstm %a, %b cell(%d) : (tensor<5x2x16xf32>, tensor<1x16x4xf32>, tensor<1x1x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<5x2x4xf32>, %b: tensor<1x4x4xf32>, %c: tensor<2xi32>, %d: tensor<5xi32>) {
  %0:2 = model.rnn %a, %b lengths(%c) : (tensor<5x2x4xf32>, tensor<1x4x4xf32>, tensor<2xi32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  // expected-error @+1 {{the lengths and the batch differ}}
  %1:2 = model.rnn %a, %b lengths(%d) : (tensor<5x2x4xf32>, tensor<1x4x4xf32>, tensor<5xi32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @f(%a: tensor<5x2x12xf32>, %b: tensor<1x12x4xf32>, %c: tensor<1x4xf32>, %d: tensor<1x12xf32>) {
  %0:2 = model.gru %a, %b extra(%c) : (tensor<5x2x12xf32>, tensor<1x12x4xf32>, tensor<1x4xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  // expected-error @+1 {{the extra weights' sizes and the expected ones differ}}
  %1:2 = model.gru %a, %b extra(%d) : (tensor<5x2x12xf32>, tensor<1x12x4xf32>, tensor<1x12xf32>) -> (tensor<5x1x2x4xf32>, tensor<1x2x4xf32>)
  return
}
