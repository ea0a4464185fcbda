// RUN: model-opt %s --fold-shapes | FileCheck %s --check-prefixes=CHECK,FREE
// RUN: model-opt %s --fold-shapes=keep-signatures --partition-xnnpack | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: model-opt %s --specialize-dims=dims=a=2 --specialize-dims=dims=a=2 | FileCheck %s --check-prefix=FIXED
// RUN: not model-opt %s --specialize-dims=dims=a=2 --specialize-dims=dims=a=3 2>&1 | FileCheck %s --check-prefix=OTHER

// FREE: @public({{.*}}) -> tensor<?x8xf32> attributes {model.assume
// KEPT: @public({{.*}}) -> tensor<?x?xf32> attributes {model.keep_signature}
// FIXED: @public(%arg0: tensor<2x4xf32>,
// OTHER: dimension "a" is already fixed at 2
func.func @public(%x: tensor<?x4xf32> {model.dims = [#model.dim<"a">]}, %y: tensor<?x4xf32>) -> tensor<?x?xf32> {
  %0 = model.concat %x, %y {axis = 1} : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// Nothing would check a new assumption here, and the old one names a dimension that is gone.
// CHECK-LABEL: @private
// CHECK-NOT: model.assume
// CHECK: return
func.func private @private(%x: tensor<?x4xf32> {model.dims = [#model.dim<"n">]}, %y: tensor<?x4xf32>)
    -> tensor<?x8xf32> attributes {model.assume = [#model.assume<d0 + d1 ne 0 of ["n", "gone"]>]} {
  %0 = model.concat %x, %y {axis = 1} : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// A number may wrap, so the product is not assumed to fit.
// CHECK-LABEL: @wrapping
// CHECK-NOT: 1073741824 {{.*}} of
// CHECK: model.mul
func.func @wrapping(%x: tensor<?xf32>) -> tensor<1xi32> {
  %size = model.compute_shape [d0] of %x[0] : (tensor<?xf32>) -> tensor<1xi64>
  %narrow = model.cast %size : (tensor<1xi64>) -> tensor<1xi32>
  %large = model.constant dense<1073741824> : tensor<1xi32>
  %0 = model.mul %narrow, %large : tensor<1xi32>
  return %0 : tensor<1xi32>
}
