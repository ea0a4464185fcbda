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

// CHECK-LABEL: @selection
// CHECK-NEXT: model.chain %arg0, %arg1 {steps = "less 0 1, mul 0 1, where 2 3 0"}
func.func @selection(%x: !rows, %a: tensor<8xf32>) -> !rows {
  %0 = model.less %x, %a : (!rows, tensor<8xf32>) -> tensor<?x8xi1>
  %1 = model.mul %x, %a : (!rows, tensor<8xf32>) -> !rows
  %2 = model.where %0, %1, %x : (tensor<?x8xi1>, !rows, !rows) -> !rows
  return %2 : !rows
}

// CHECK-LABEL: @given_condition
// CHECK-NOT: model.chain
func.func @given_condition(%x: !rows, %c: tensor<8xi1>) -> !rows {
  %0 = model.neg %x : !rows
  %1 = model.where %c, %0, %x : (tensor<8xi1>, !rows, !rows) -> !rows
  return %1 : !rows
}

// The layer moves to just before its epilogue, and is its first input.
// CHECK-LABEL: @epilogue
// CHECK: %[[OTHER:.*]] = model.atan
// CHECK-NEXT: %[[Y:.*]] = model.linear
// CHECK-NEXT: model.chain %[[Y]], %[[OTHER]] {epilogue = true, steps = "softplus 0, mul 1 2"}
func.func @epilogue(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %w = model.constant dense<0.5> : tensor<8x8xf32>
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %1 = model.atan %x : tensor<4x8xf32>
  %2 = model.softplus %0 : tensor<4x8xf32>
  %3 = model.mul %1, %2 : tensor<4x8xf32>
  return %3 : tensor<4x8xf32>
}

// CHECK-LABEL: @no_epilogue
// CHECK-NOT: model.chain
func.func @no_epilogue(%x: !rows, %given: tensor<8x8xf32>, %wide: tensor<2x1x8xf32>) -> (!rows, !rows, !rows, tensor<2x?x8xf32>) {
  %w = model.constant dense<0.5> : tensor<8x8xf32>
  %shared = model.linear %x, %w {weight_layout = "out_in"} : (!rows, tensor<8x8xf32>) -> !rows
  %0 = model.neg %shared : !rows
  %unpacked = model.linear %x, %given {weight_layout = "out_in"} : (!rows, tensor<8x8xf32>) -> !rows
  %1 = model.neg %unpacked : !rows
  %smaller = model.linear %x, %w {weight_layout = "in_out"} : (!rows, tensor<8x8xf32>) -> !rows
  %2 = model.mul %smaller, %wide : (!rows, tensor<2x1x8xf32>) -> tensor<2x?x8xf32>
  return %shared, %0, %1, %2 : !rows, !rows, !rows, tensor<2x?x8xf32>
}
