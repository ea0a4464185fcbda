// RUN: model-opt %s --fuse-chains | FileCheck %s
// RUN: model-opt %s --fuse-chains --convert-model-to-linalg | FileCheck %s --check-prefix=LOWERED

// LOWERED-NOT: model.

!rows = tensor<?x8xf32>

// CHECK-LABEL: @snake
// CHECK-NEXT: %[[Y:.*]] = model.chain %arg0, %arg1 {steps = "mul 0 1, sin 2, mul 3 3, add 0 4"}
// CHECK-NEXT: return %[[Y]]
func.func @snake(%x: !rows, %a: tensor<8xf32>) -> !rows {
  %0 = model.mul %x, %a : (!rows, tensor<8xf32>) -> !rows
  %1 = model.sin %0 : !rows
  %2 = model.mul %1, %1 : !rows
  %3 = model.add %x, %2 : !rows
  return %3 : !rows
}

// CHECK-LABEL: @attributes_become_operands
// CHECK: model.chain %arg0, %{{.*}}, %{{.*}} {steps = "leaky_relu 0 1, add 3 0, min 4 2, silu 5, mul 6 0"}
func.func @attributes_become_operands(%x: !rows) -> !rows {
  %0 = model.leaky_relu %x {alpha = 0.1} : !rows
  %1 = model.add %0, %x {max = 6.0} : !rows
  %2 = model.gated %1, %x {activation = "silu"} : !rows
  return %2 : !rows
}

// CHECK-LABEL: @second_user
// CHECK-NOT: model.chain
func.func @second_user(%x: !rows) -> (!rows, !rows) {
  %0 = model.exp %x : !rows
  %1 = model.neg %0 : !rows
  return %0, %1 : !rows, !rows
}

// It would be computed again for each row.
// CHECK-LABEL: @smaller_operand
// CHECK-NOT: model.chain
func.func @smaller_operand(%x: !rows, %a: tensor<8xf32>) -> !rows {
  %0 = model.exp %a : tensor<8xf32>
  %1 = model.mul %x, %0 : (!rows, tensor<8xf32>) -> !rows
  return %1 : !rows
}

// CHECK-LABEL: @other_types_and_operators
// CHECK-NOT: model.chain
func.func @other_types_and_operators(%i: tensor<8xi32>, %x: !rows) -> (tensor<8xi32>, !rows) {
  %0 = model.mul %i, %i : tensor<8xi32>
  %1 = model.neg %0 : tensor<8xi32>
  %2 = model.atan %x : !rows
  %3 = model.neg %2 : !rows
  return %1, %3 : tensor<8xi32>, !rows
}
