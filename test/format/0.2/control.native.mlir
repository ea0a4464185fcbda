module {
  func.func @main(%arg0: tensor<?xf32> {model.dims = [#model.dim<"N">], model.name = "x"}) -> (tensor<?xf32> {model.name = "Loop_0:0"}, tensor<?x?xf32> {model.name = "Loop_0:1"}) {
    %0 = model.constant dense<2> : tensor<i64>
    %1 = model.constant dense<3> : tensor<i64>
    %2 = model.constant dense<true> : tensor<i1>
    %3:2 = model.loop %1, %2, %arg0 {model.reason = "native: the back end has no such operator"} : (tensor<i64>, tensor<i1>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?x?xf32>) {
    ^bb0(%arg1: tensor<i64>, %arg2: tensor<?xf32>):
      %4 = model.less %arg1, %0 {model.reason = "native: the back end has no such operator"} : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %5 = model.if %4 {model.reason = "native: the back end has no such operator"} : (tensor<i1>) -> tensor<?xf32> {
        %8 = model.neg %arg0 {model.reason = "native: the back end has no such operator"} : (tensor<?xf32>) -> tensor<?xf32>
        model.yield %8 : tensor<?xf32>
      } else {
        %8 = model.exp %arg0 {model.reason = "native: the back end has no such operator"} : (tensor<?xf32>) -> tensor<?xf32>
        model.yield %8 : tensor<?xf32>
      }
      %6 = model.concat %arg2, %5 {axis = 0 : i64, model.reason = "native: a region for it would hold no operator that the back end speeds up"} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      %7 = model.abs %5 {model.reason = "native: the back end has no such operator"} : (tensor<?xf32>) -> tensor<?xf32>
      model.yield %2, %6, %7 : tensor<i1>, tensor<?xf32>, tensor<?xf32>
    }
    return %3#0, %3#1 : tensor<?xf32>, tensor<?x?xf32>
  }
}

