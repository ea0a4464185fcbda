// RUN: model-opt %s --split-input-file --verify-diagnostics

func.func @broadcast(%a: tensor<2x3xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{sizes 3 and 4 do not broadcast}}
  %0 = model.add %a, %b : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @result(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{gives 'tensor<3x2xf32>', not 'tensor<2x3xf32>'}}
  %0 = model.permute %a {perm = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @layout(%x: tensor<2x3xf32>, %w: tensor<3x5xf32>) {
  // expected-error @+1 {{the input's and the weight's features differ: 3 and 5}}
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @leaf(%x: tensor<?xf32>) {
  // expected-error @+1 {{the expression is malformed}}
  %0 = model.compute_shape [d1] of %x[0] : (tensor<?xf32>) -> !model.shape<1>
  return
}

// -----

func.func @captures(%x: tensor<2xf32>) {
  // expected-note @+1 {{required by region isolation constraints}}
  %0 = model.delegate "xnnpack"() : () -> tensor<2xf32> {
    // expected-error @+1 {{using value defined outside the region}}
    model.yield %x : tensor<2xf32>
  }
  return
}

// -----

func.func @boundary(%x: tensor<2xf32>) {
  // expected-error @+1 {{yielded values ('tensor<2xf32>') do not match ('tensor<3xf32>')}}
  %0 = model.delegate "xnnpack"(%x) : (tensor<2xf32>) -> tensor<3xf32> {
  ^bb0(%a: tensor<2xf32>):
    model.yield %a : tensor<2xf32>
  }
  return
}

// -----

// expected-error @+1 {{needs one entry of model.dims for each dynamic dimension}}
func.func private @dims(tensor<?x?xf32> {model.dims = [#model.dim<"n">]})
