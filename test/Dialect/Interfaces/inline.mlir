// RUN: model-opt %s --inline | FileCheck %s

!v = tensor<2xf32>

// CHECK-NOT: @layer
func.func private @layer(%x: !v) -> !v {
  %0 = model.tanh %x : (!v) -> !v
  return %0 : !v
}

// CHECK-LABEL: @main
// CHECK-NEXT: model.tanh %arg1
// CHECK-NEXT: model.if
// CHECK-NEXT: model.tanh
// CHECK-NOT: call
func.func @main(%c: tensor<i1>, %x: !v) -> !v {
  %0 = func.call @layer(%x) : (!v) -> !v
  %1 = model.if %c : (tensor<i1>) -> !v {
    %2 = func.call @layer(%0) : (!v) -> !v
    model.yield %2 : !v
  } else {
    model.yield %0 : !v
  }
  return %1 : !v
}
