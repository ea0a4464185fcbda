// RUN: model-opt %s --fold-constants | FileCheck %s

!v = tensor<2xi32>

// CHECK-LABEL: @folds
// CHECK-NEXT: model.constant dense<[-4, -9]>
// CHECK-NEXT: return
func.func @folds() -> !v {
  %a = model.constant dense<[2, 3]> : !v
  %0 = model.mul %a, %a : (!v, !v) -> !v
  %1 = model.neg %0 : (!v) -> !v
  return %1 : !v
}

// CHECK-LABEL: @growth_errors_and_effects_stay
// CHECK: model.expand
// CHECK: model.div
// CHECK: model.random
func.func @growth_errors_and_effects_stay() -> (tensor<100000x2xi32>, !v, tensor<100000x2xf32>) {
  %a = model.constant dense<[2, 0]> : !v
  %s = model.constant_shape [100000, 2] : !model.shape<2>
  %0 = model.expand %a, %s : (!v, !model.shape<2>) -> tensor<100000x2xi32>
  %1 = model.div %a, %a : (!v, !v) -> !v
  %2 = model.random %s : (!model.shape<2>) -> tensor<100000x2xf32>
  return %0, %1, %2 : tensor<100000x2xi32>, !v, tensor<100000x2xf32>
}
