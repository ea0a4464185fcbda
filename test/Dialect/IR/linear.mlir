// RUN: model-opt %s --canonicalize | FileCheck %s

!x = tensor<3x4xf32>
!w = tensor<5x4xf32>
!t = tensor<4x5xf32>
!b = tensor<5xf32>
!y = tensor<3x5xf32>

// CHECK-LABEL: @permute_addmm
// CHECK-NEXT: model.linear %arg0, %arg1, %arg2 {weight_layout = "out_in"}
// CHECK-NEXT: return
func.func @permute_addmm(%x: !x, %w: !w, %b: !b) -> !y {
  %t = model.permute %w {perm = array<i64: 1, 0>} : (!w) -> !t
  %y = model.addmm %b, %x, %t : (!b, !x, !t) -> !y
  return %y : !y
}

// CHECK-LABEL: @no_permute
// CHECK-NEXT: model.linear %arg0, %arg1, %arg2 {weight_layout = "in_out"}
func.func @no_permute(%x: !x, %t: !t, %b: !b) -> !y {
  %y = model.addmm %b, %x, %t : (!b, !x, !t) -> !y
  return %y : !y
}

// CHECK-LABEL: @scaled
// CHECK-DAG: %[[ALPHA:.*]] = model.constant dense<2.0
// CHECK-DAG: %[[BETA:.*]] = model.constant dense<5.0
// CHECK: %[[PRODUCT:.*]] = model.linear %arg0, %arg1 {
// CHECK-DAG: model.mul %[[PRODUCT]], %[[ALPHA]]
// CHECK-DAG: model.mul %arg2, %[[BETA]]
func.func @scaled(%x: !x, %t: !t, %b: !b) -> !y {
  %y = model.addmm %b, %x, %t {alpha = 2.0 : f32, beta = 0.5 : f32} : (!b, !x, !t) -> !y
  return %y : !y
}

// CHECK-LABEL: @permute_stays_for_its_other_user
// CHECK: model.permute %arg1
// CHECK: model.linear %arg0, %arg1, %arg2
func.func @permute_stays_for_its_other_user(%x: !x, %w: !w, %b: !b) -> (!y, !t) {
  %t = model.permute %w {perm = array<i64: 1, 0>} : (!w) -> !t
  %y = model.addmm %b, %x, %t : (!b, !x, !t) -> !y
  return %y, %t : !y, !t
}

// CHECK-LABEL: @any_rank
// CHECK: model.linear {{.*}} : (tensor<?x?x4xf32>, tensor<4x5xf32>, tensor<5xf32>)
// CHECK-NOT: model.add
func.func @any_rank(%x: tensor<?x?x4xf32>) -> tensor<?x?x5xf32> {
  %w = model.constant dense<2.0> : !t
  %b = model.constant dense<3.0> : tensor<1x5xf32>
  %0 = model.matmul %x, %w : (tensor<?x?x4xf32>, !t) -> tensor<?x?x5xf32>
  %1 = model.add %b, %0 : (tensor<1x5xf32>, tensor<?x?x5xf32>) -> tensor<?x?x5xf32>
  return %1 : tensor<?x?x5xf32>
}

// CHECK-LABEL: @a_bias_for_each_row_is_no_bias
// CHECK: model.linear %arg0, %arg1 {
// CHECK: model.add
func.func @a_bias_for_each_row_is_no_bias(%x: !x, %t: !t, %b: tensor<3x1xf32>) -> !y {
  %y = model.addmm %b, %x, %t : (tensor<3x1xf32>, !x, !t) -> !y
  return %y : !y
}

// CHECK-LABEL: @a_batch_is_no_weight
// CHECK-NEXT: model.matmul
func.func @a_batch_is_no_weight(%x: !x, %w: tensor<2x4x5xf32>) -> tensor<2x3x5xf32> {
  %y = model.matmul %x, %w : (!x, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}
