#loc = loc(unknown)
#loc3 = loc("Loop_0")
module {
  func.func @main(%arg0: tensor<?xf32> {model.dims = [#model.dim<"N">], model.name = "x"} loc(unknown)) -> (tensor<?xf32> {model.name = "Loop_0:0"}, tensor<?x?xf32> {model.name = "Loop_0:1"}) {
    %0 = model.constant dense<3> : tensor<i64> loc(#loc1)
    %1 = model.constant dense<true> : tensor<i1> loc(#loc2)
    %2 = model.constant dense<true> : tensor<i1> loc(#loc3)
    %3:2 = model.loop %0, %1, %arg0 : (tensor<i64>, tensor<i1>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?x?xf32>) {
    ^bb0(%arg1: tensor<i64> loc("Loop_0"), %arg2: tensor<?xf32> loc("Loop_0")):
      %4 = model.constant dense<2> : tensor<i64> loc(#loc4)
      %5 = model.less %arg1, %4 : (tensor<i64>, tensor<i64>) -> tensor<i1> loc(#loc5)
      %6 = model.if %5 : (tensor<i1>) -> tensor<?xf32> {
        %9 = model.neg %arg0 : (tensor<?xf32>) -> tensor<?xf32> loc(#loc7)
        model.yield %9 : tensor<?xf32> loc(#loc6)
      } else {
        %9 = model.exp %arg0 : (tensor<?xf32>) -> tensor<?xf32> loc(#loc8)
        model.yield %9 : tensor<?xf32> loc(#loc6)
      } loc(#loc6)
      %7 = model.concat %arg2, %6 {axis = 0 : i64} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc9)
      %8 = model.abs %6 : (tensor<?xf32>) -> tensor<?xf32> loc(#loc10)
      model.yield %2, %7, %8 : tensor<i1>, tensor<?xf32>, tensor<?xf32> loc(#loc3)
    } loc(#loc3)
    return %3#0, %3#1 : tensor<?xf32>, tensor<?x?xf32> loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc1 = loc("c0")
#loc2 = loc("c1")
#loc4 = loc("bc0")
#loc5 = loc("bLess_0")
#loc6 = loc("bIf_1")
#loc7 = loc("lNeg_0")
#loc8 = loc("rExp_0")
#loc9 = loc("bConcat_3")
#loc10 = loc("bAbs_4")
