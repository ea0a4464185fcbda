// RUN: mlir-opt %s --load-dialect-plugin=%plugin --resolve-ranked-shaped-type-result-dims | FileCheck %s

// CHECK-LABEL: @follows_from_the_operands
// CHECK-NOT: model.concat
// CHECK: %[[SIZE:.*]] = model.compute_shape [d0 + 3] of %arg0[0]
// CHECK-NEXT: %[[NUMBER:.*]] = tensor.extract %[[SIZE]][]
// CHECK-NEXT: %[[INDEX:.*]] = arith.index_cast %[[NUMBER]]
// CHECK-NEXT: return %[[INDEX]]
func.func @follows_from_the_operands(%x: tensor<?xf32>, %y: tensor<3xf32>) -> index {
  %zero = arith.constant 0 : index
  %0 = model.concat %x, %y {axis = 0} : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  %1 = tensor.dim %0, %zero : tensor<?xf32>
  return %1 : index
}

// CHECK-LABEL: @depends_on_data
// CHECK: model.non_zero
// CHECK-NEXT: tensor.dim
func.func @depends_on_data(%x: tensor<?xf32>) -> index {
  %one = arith.constant 1 : index
  %0 = model.non_zero %x : (tensor<?xf32>) -> tensor<1x?xi64>
  %1 = tensor.dim %0, %one : tensor<1x?xi64>
  return %1 : index
}
