module {
  func.func @main(%arg0: tensor<?x?x8xf32> {model.dims = [#model.dim<"B">, #model.dim<"T">], model.name = "x"}, %arg1: tensor<?x?x2xf32> {model.dims = [#model.dim<"B">, #model.dim<"T">], model.name = "cos"}, %arg2: tensor<?x?x2xf32> {model.dims = [#model.dim<"B">, #model.dim<"T">], model.name = "sin"}, %arg3: tensor<?x1x?x4xf32> {model.dims = [#model.dim<"B">, #model.dim<"P">], model.name = "keys"}, %arg4: tensor<?x1x?x4xf32> {model.dims = [#model.dim<"B">, #model.dim<"P">], model.name = "values"}) -> (tensor<?x?x8xf32> {model.name = "Mul_10:0"}, tensor<?x?x?xf32> {model.name = "MatMul_12:0"}, tensor<?x1x?x4xf32> {model.name = "Attention_5:1"}, tensor<?x1x?x4xf32> {model.name = "Attention_5:2"}) {
    %0:4 = model.delegate "native"(%arg0, %arg1, %arg2, %arg3, %arg4) : (tensor<?x?x8xf32>, tensor<?x?x2xf32>, tensor<?x?x2xf32>, tensor<?x1x?x4xf32>, tensor<?x1x?x4xf32>) -> (tensor<?x1x?x4xf32>, tensor<?x1x?x4xf32>, tensor<?x?x8xf32>, tensor<?x?x?xf32>) {
    ^bb0(%arg5: tensor<?x?x8xf32>, %arg6: tensor<?x?x2xf32>, %arg7: tensor<?x?x2xf32>, %arg8: tensor<?x1x?x4xf32>, %arg9: tensor<?x1x?x4xf32>):
      %1 = model.constant dense<[0.0444523469, -0.0467061214, 0.226423606, 0.0370877907, -0.189387724, 0.127843156, 0.461033642, 0.334843695]> : tensor<8xf32>
      %2 = model.constant dense<[[-0.248807982, -0.447394073, -0.220360801, 0.0146109406, -0.822022557, -0.0773545355, -0.440496057, -0.258895606], [-0.192424625, -0.11182899, 0.145533383, 0.368584156, -0.0454438664, 0.483117789, -0.235181838, 0.124277584], [0.319424957, 0.0332383662, -0.262866706, -0.325879157, -0.161830515, 0.0778507366, -0.356953919, -0.0739547312], [-0.0562945455, 0.191217795, 0.0758934617, 0.125643224, -0.231163323, -0.0458253436, 0.277177185, 0.528007627], [-0.445146888, 0.535252869, 0.47583881, 0.276235282, 0.0934991836, -0.110988483, 0.515488148, 6.930560e-01], [0.636974155, 0.464959413, 0.126353055, -0.427205145, -0.00157477392, 0.232098952, -0.455504566, 0.139696747], [0.151979774, 0.246088266, -0.418648899, -0.233947188, -0.154303163, -0.413587451, 0.614959418, -0.175330922], [0.116308331, -0.0914192051, 0.559842229, 0.466818124, 0.223923981, -0.779058396, 0.0183950197, 0.241719574]]> : tensor<8x8xf32>
      %3 = model.constant dense<[[0.354954034, -0.218463138, 0.64417833, -0.46684286], [-0.233885482, 0.330590099, 0.0173434261, 0.707952678], [0.0666516051, -0.223867923, -0.133488864, -0.385778427], [-0.451728165, 0.222884133, 0.20547314, 0.457695633], [-0.26679343, 0.597189665, -0.101606898, 0.556637406], [-0.153012902, -0.260032624, 0.0883124694, 0.364673764], [0.056925483, -0.207015708, -0.474192768, -0.495512247], [0.177725241, 0.349916399, -0.0580869094, -0.379845351]]> : tensor<8x4xf32>
      %4 = model.constant dense<[[0.308667034, -0.452687621, -0.25210765, 0.219562978], [-0.795545041, 0.136602283, -0.205641091, 0.0386362076], [-0.0267645326, 0.0714582279, 0.245426863, -0.268124193], [5.023930e-01, 0.256712914, 0.298304558, 0.411841601], [0.278454483, 0.298426867, 0.0267263781, -0.504440784], [-0.0477456525, -0.272064507, -0.503015161, 0.0913768634], [-0.201012596, -0.36409086, -0.368756562, 0.0948997735], [0.126809686, 0.467559308, -0.00491957832, 0.368345976]]> : tensor<8x4xf32>
      %5 = model.constant dense<[0.495775491, 0.40664497, -0.836261272, 0.434405297, 0.120073803, 0.149825796, 0.131248713, 0.135325089]> : tensor<8xf32>
      %6 = model.constant dense<[0.112929985, -0.12689501, -0.672329604, -0.038507171, -0.284162134, 0.381895423, -0.102094375, 0.0295129959]> : tensor<8xf32>
      %7 = model.rms_norm %arg5 scale(%1) {epsilon = 9.99999974E-6 : f32} : (tensor<?x?x8xf32>, tensor<8xf32>) -> tensor<?x?x8xf32>
      %8 = model.linear %7, %2 {relaxed = true, weight_layout = "in_out"} : (tensor<?x?x8xf32>, tensor<8x8xf32>) -> tensor<?x?x8xf32>
      %9 = model.concat %arg6, %arg6 {axis = 2 : i64} : (tensor<?x?x2xf32>, tensor<?x?x2xf32>) -> tensor<?x?x4xf32>
      %10 = model.concat %arg7, %arg7 {axis = 2 : i64} : (tensor<?x?x2xf32>, tensor<?x?x2xf32>) -> tensor<?x?x4xf32>
      %11 = model.rotary_embedding %8, %9, %10 {heads = 2 : i64} : (tensor<?x?x8xf32>, tensor<?x?x4xf32>, tensor<?x?x4xf32>) -> tensor<?x?x8xf32>
      %12 = model.linear %7, %3 {relaxed = true, weight_layout = "in_out"} : (tensor<?x?x8xf32>, tensor<8x4xf32>) -> tensor<?x?x4xf32>
      %13 = model.linear %7, %4 {relaxed = true, weight_layout = "in_out"} : (tensor<?x?x8xf32>, tensor<8x4xf32>) -> tensor<?x?x4xf32>
      %result, %present:2 = model.attention %11, %12, %13 past(%arg8, %arg9) {heads = 2 : i64, kv_heads = 1 : i64, relaxed = true, scale = 5.000000e-01 : f32, zero_masked_rows = true} : (tensor<?x?x8xf32>, tensor<?x?x4xf32>, tensor<?x?x4xf32>, tensor<?x1x?x4xf32>, tensor<?x1x?x4xf32>) -> (tensor<?x?x8xf32>, tensor<?x1x?x4xf32>, tensor<?x1x?x4xf32>)
      %14 = model.add %7, %result : (tensor<?x?x8xf32>, tensor<?x?x8xf32>) -> tensor<?x?x8xf32>
      %15 = model.layer_norm %14 scale(%5) bias(%6) {epsilon = 9.99999974E-6 : f32} : (tensor<?x?x8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<?x?x8xf32>
      %16 = model.gated %15, %7 {activation = "silu"} : (tensor<?x?x8xf32>, tensor<?x?x8xf32>) -> tensor<?x?x8xf32>
      %17 = model.permute %7 {perm = array<i64: 0, 2, 1>} : (tensor<?x?x8xf32>) -> tensor<?x8x?xf32>
      %18 = model.matmul %16, %17 : (tensor<?x?x8xf32>, tensor<?x8x?xf32>) -> tensor<?x?x?xf32>
      model.yield %present#0, %present#1, %16, %18 : tensor<?x1x?x4xf32>, tensor<?x1x?x4xf32>, tensor<?x?x8xf32>, tensor<?x?x?xf32>
    }
    return %0#2, %0#3, %0#0, %0#1 : tensor<?x?x8xf32>, tensor<?x?x?xf32>, tensor<?x1x?x4xf32>, tensor<?x1x?x4xf32>
  }
}

