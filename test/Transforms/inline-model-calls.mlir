// RUN: model-opt %s --inline-model-calls | FileCheck %s

// CHECK-NOT: @inner
// CHECK-NOT: @outer
func.func private @inner(%x: tensor<?xf32> {model.dims = [#model.dim<"n" max 8>]}) -> tensor<?xf32> {
  %0 = model.tanh %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func private @outer(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = call @inner(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK: func.func private @hosts
func.func private @hosts(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.negf %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func private @endless(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = call @endless(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @main
// CHECK: model.assert {{.*}} "dimension 'n' is above 8"
// CHECK-NEXT: model.tanh
// CHECK-NEXT: call @hosts
// CHECK-NEXT: call @endless
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = call @outer(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %1 = call @hosts(%0) : (tensor<?xf32>) -> tensor<?xf32>
  %2 = call @endless(%1) : (tensor<?xf32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}
