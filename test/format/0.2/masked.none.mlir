module {
  func.func @main(%arg0: tensor<?x?x4xf32> {model.dims = [#model.dim<"B">, #model.dim<"T">], model.name = "x"}, %arg1: tensor<?x1x?xi1> {model.dims = [#model.dim<"B">, #model.dim<"T">], model.name = "keep"}) -> (tensor<?x?x4xf32> {model.name = "MatMul_8:0"}) {
    %0 = model.constant dense<0.000000e+00> : tensor<f32>
    %1 = model.constant dense<0xFF800000> : tensor<f32>
    %2 = model.tanh %arg0 : (tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
    %3 = model.sin %arg0 : (tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
    %4 = model.where %arg1, %0, %1 : (tensor<?x1x?xi1>, tensor<f32>, tensor<f32>) -> tensor<?x1x?xf32>
    %5 = model.cast %arg1 : (tensor<?x1x?xi1>) -> tensor<?x1x?xf32>
    %6 = model.unsqueeze %5 {axes = array<i64: 1>} : (tensor<?x1x?xf32>) -> tensor<?x1x1x?xf32>
    %7 = model.unsqueeze %6 {axes = array<i64: 0>} : (tensor<?x1x1x?xf32>) -> tensor<1x?x1x1x?xf32>
    %8 = model.unsqueeze %4 {axes = array<i64: 1>} : (tensor<?x1x?xf32>) -> tensor<?x1x1x?xf32>
    %9 = model.unsqueeze %8 {axes = array<i64: 0>} : (tensor<?x1x1x?xf32>) -> tensor<1x?x1x1x?xf32>
    %10 = model.concat %7, %9 {axis = 0 : i64} : (tensor<1x?x1x1x?xf32>, tensor<1x?x1x1x?xf32>) -> tensor<2x?x1x1x?xf32>
    %result = model.attention %2, %3, %arg0 mask(%10) {heads = 1 : i64, kv_heads = 1 : i64, scale = 1.000000e+00 : f32, zero_masked_rows = "nan"} : (tensor<?x?x4xf32>, tensor<?x?x4xf32>, tensor<?x?x4xf32>, tensor<2x?x1x1x?xf32>) -> tensor<?x?x4xf32>
    return %result : tensor<?x?x4xf32>
  }
}

