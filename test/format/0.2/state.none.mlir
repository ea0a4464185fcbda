module {
  model.global @cache : tensor<3x2xf32> = dense<[[1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00], [5.000000e+00, 6.000000e+00]]> : tensor<3x2xf32>
  model.global @total : tensor<1x2xf32>
  func.func @main(%arg0: tensor<1xi64> {model.name = "at"}, %arg1: tensor<1x2xf32> {model.name = "row"}) -> tensor<3x2xf32> {
    %0 = model.constant dense<3> : tensor<1xi64>
    %1 = model.get_global @cache : !model.state<tensor<3x2xf32>>
    %2 = model.get_global @total : !model.state<tensor<1x2xf32>>
    %3 = model.less %arg0, %0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    model.assert %3 {message = "the cache is full"} : tensor<1xi1>
    model.update %1, %arg0, %arg1 {axis = 0 : i64} : !model.state<tensor<3x2xf32>>, tensor<1xi64>, tensor<1x2xf32>
    %4 = model.read %1 : (!model.state<tensor<3x2xf32>>) -> tensor<3x2xf32>
    %5 = model.read %2 : (!model.state<tensor<1x2xf32>>) -> tensor<1x2xf32>
    %6 = model.add %5, %arg1 : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
    model.write %2, %6 : !model.state<tensor<1x2xf32>>, tensor<1x2xf32>
    %7 = model.add %4, %6 : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
    return %7 : tensor<3x2xf32>
  }
}

