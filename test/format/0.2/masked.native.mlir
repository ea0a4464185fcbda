module {
  func.func @main(%arg0: tensor<?x?x4xf32> {model.dims = [#model.dim<"B">, #model.dim<"T">], model.name = "x"}, %arg1: tensor<?x1x?xi1> {model.dims = [#model.dim<"B">, #model.dim<"T">], model.name = "keep"}) -> (tensor<?x?x4xf32> {model.name = "MatMul_8:0"}) {
    %0 = model.constant dense<0.000000e+00> : tensor<f32>
    %1 = model.constant dense<0xFF800000> : tensor<f32>
    %2 = model.sin %arg0 {model.reason = "native: the back end has no such operator"} : (tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
    %3 = model.where %arg1, %0, %1 {model.reason = "native: the back end has no such operator"} : (tensor<?x1x?xi1>, tensor<f32>, tensor<f32>) -> tensor<?x1x?xf32>
    %4 = model.cast %arg1 {model.reason = "native: the back end has no such operator"} : (tensor<?x1x?xi1>) -> tensor<?x1x?xf32>
    %5 = model.delegate "native"(%arg0, %4, %3, %2) : (tensor<?x?x4xf32>, tensor<?x1x?xf32>, tensor<?x1x?xf32>, tensor<?x?x4xf32>) -> tensor<?x?x4xf32> {
    ^bb0(%arg2: tensor<?x?x4xf32>, %arg3: tensor<?x1x?xf32>, %arg4: tensor<?x1x?xf32>, %arg5: tensor<?x?x4xf32>):
      %6 = model.tanh %arg2 : (tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
      %7 = model.unsqueeze %arg3 {axes = array<i64: 1>} : (tensor<?x1x?xf32>) -> tensor<?x1x1x?xf32>
      %8 = model.unsqueeze %7 {axes = array<i64: 0>} : (tensor<?x1x1x?xf32>) -> tensor<1x?x1x1x?xf32>
      %9 = model.unsqueeze %arg4 {axes = array<i64: 1>} : (tensor<?x1x?xf32>) -> tensor<?x1x1x?xf32>
      %10 = model.unsqueeze %9 {axes = array<i64: 0>} : (tensor<?x1x1x?xf32>) -> tensor<1x?x1x1x?xf32>
      %11 = model.concat %8, %10 {axis = 0 : i64} : (tensor<1x?x1x1x?xf32>, tensor<1x?x1x1x?xf32>) -> tensor<2x?x1x1x?xf32>
      %result = model.attention %6, %arg5, %arg2 mask(%11) {heads = 1 : i64, kv_heads = 1 : i64, scale = 1.000000e+00 : f32, zero_masked_rows = "nan"} : (tensor<?x?x4xf32>, tensor<?x?x4xf32>, tensor<?x?x4xf32>, tensor<2x?x1x1x?xf32>) -> tensor<?x?x4xf32>
      model.yield %result : tensor<?x?x4xf32>
    }
    return %5 : tensor<?x?x4xf32>
  }
}

