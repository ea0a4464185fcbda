// RUN: model-opt %s --specialize-dims=dims=n=3,m=2:4 --fold-shapes | FileCheck %s
// RUN: not model-opt %s --specialize-dims=dims=k=3 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// CHECK: %arg0: tensor<3x?xf32> {model.dims = [#model.dim<"m" min 2 max 4>]}
// CHECK-NEXT: model.constant_shape [3, 1]
// UNKNOWN: there is no dynamic dimension 'k'; the model has n, m
func.func @main(%x: tensor<?x?xf32> {model.dims = [#model.dim<"n">, #model.dim<"m">]}) -> !model.shape<2> {
  %0 = model.compute_shape [d0, d1 le 4] of %x[0], %x[1] : (tensor<?x?xf32>, tensor<?x?xf32>) -> !model.shape<2>
  return %0 : !model.shape<2>
}

// CHECK: @separated(%arg0: tensor<3x3x?xf32> {model.dims = [#model.dim<"m#2" min 2 max 4>]}
func.func @separated(%x: tensor<?x?x?xf32>
    {model.dims = [#model.dim<"n">, #model.dim<"n#2">, #model.dim<"m#2">]}) {
  return
}

// A failure leaves an existing output whole.
// RUN: model-opt %s -o %t && not model-opt %s --specialize-dims=dims=k=3 -o %t && grep func.func %t
