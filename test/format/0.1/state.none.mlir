module {
  model.global @cache : tensor<3x2xf32> = dense<[[1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00], [5.000000e+00, 6.000000e+00]]> : tensor<3x2xf32>
  model.global @total : tensor<1x2xf32>
  func.func @main(%arg0: tensor<1xi64> {model.name = "at"}, %arg1: tensor<1x2xf32> {model.name = "row"}) -> tensor<3x2xf32> {
    %0 = model.get_global @cache : !model.state<tensor<3x2xf32>>
    %1 = model.get_global @total : !model.state<tensor<1x2xf32>>
    model.update %0, %arg0, %arg1 {axis = 0 : i64} : !model.state<tensor<3x2xf32>>, tensor<1xi64>, tensor<1x2xf32>
    %2 = model.read %0 : (!model.state<tensor<3x2xf32>>) -> tensor<3x2xf32>
    %3 = model.read %1 : (!model.state<tensor<1x2xf32>>) -> tensor<1x2xf32>
    %4 = model.add %3, %arg1 : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
    model.write %1, %4 : !model.state<tensor<1x2xf32>>, tensor<1x2xf32>
    %5 = model.add %2, %4 : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
    return %5 : tensor<3x2xf32>
  }
}

