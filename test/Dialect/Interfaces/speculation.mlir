// RUN: model-opt %s --loop-invariant-code-motion | FileCheck %s

// What could fail stays in a loop that may never run.
// CHECK: model.linear
// CHECK-NEXT: model.mul
// CHECK-NEXT: scf.for
// CHECK-NEXT: model.add
// CHECK-NEXT: model.gather
// CHECK-NEXT: model.div
// CHECK-NEXT: model.refine
func.func @f(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>, %w: tensor<4x4xf32>, %at: tensor<2xi64>, %n: index) {
  scf.for %i = %n to %n step %n {
    %0 = model.linear %x, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %1 = model.mul %x, %x : tensor<?x4xf32>
    %2 = model.add %x, %y : tensor<?x4xf32>
    %3 = model.gather %w, %at {axis = 0} : (tensor<4x4xf32>, tensor<2xi64>) -> tensor<2x4xf32>
    %4 = model.div %at, %at : tensor<2xi64>
    %5 = model.refine %x : (tensor<?x4xf32>) -> tensor<2x4xf32>
  }
  return
}
