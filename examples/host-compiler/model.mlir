func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %offsets = model.constant dense<[3., 8., 7., 9.]> : tensor<4xf32>
  %squares = "acme.square"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %sums = tosa.add %squares, %offsets : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %roots = model.sqrt %sums : (tensor<4xf32>) -> tensor<4xf32>
  return %roots : tensor<4xf32>
}
