
model.global @cache : tensor<3x2xf32>
    = dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
model.global @total : tensor<1x2xf32>
func.func @main(%at: tensor<1xi64> {model.name = "at"}, %row: tensor<1x2xf32> {model.name = "row"})
    -> tensor<3x2xf32> {
  %cache = model.get_global @cache : !model.state<tensor<3x2xf32>>
  %total = model.get_global @total : !model.state<tensor<1x2xf32>>
  %rows = model.constant dense<3> : tensor<1xi64>
  %fits = model.less %at, %rows : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
  model.assert %fits {message = "the cache is full"} : tensor<1xi1>
  %old = model.read %cache : (!model.state<tensor<3x2xf32>>) -> tensor<3x2xf32>
  %new = model.put %old, %at, %row {axis = 0}
      : (tensor<3x2xf32>, tensor<1xi64>, tensor<1x2xf32>) -> tensor<3x2xf32>
  model.write %cache, %new : !model.state<tensor<3x2xf32>>, tensor<3x2xf32>
  %before = model.read %total : (!model.state<tensor<1x2xf32>>) -> tensor<1x2xf32>
  %sum = model.add %before, %row : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  model.write %total, %sum : !model.state<tensor<1x2xf32>>, tensor<1x2xf32>
  %result = model.add %new, %sum : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  return %result : tensor<3x2xf32>
}
