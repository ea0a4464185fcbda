// RUN: model-opt %s --fold-shapes | FileCheck %s

!x = tensor<?x?x8xf32>
!m = tensor<?x?xf32>
!v = tensor<?xf32>
!s = !model.shape<1>

// CHECK-LABEL: @reads_the_arguments_and_merges
// CHECK-NEXT: %[[S:.*]] = model.compute_shape [d0 * 2, 8] of %arg0[1]
// CHECK-NEXT: return %[[S]], %[[S]]
func.func @reads_the_arguments_and_merges(%x: !x) -> (!model.shape<2>, !model.shape<2>) {
  %0 = model.concat %x, %x {axis = 1} : (!x, !x) -> !x
  %1 = model.compute_shape [d0, d1] of %0[1], %0[2] : (!x, !x) -> !model.shape<2>
  %2 = model.compute_shape [d0 + d0, 8] of %x[1] : (!x) -> !model.shape<2>
  return %1, %2 : !model.shape<2>, !model.shape<2>
}

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: !x) -> !x {
  %zero = model.constant_shape [0] : !s
  %one = model.constant_shape [1] : !s
  %end = model.constant_shape [9223372036854775807] : !s
  %s = model.compute_shape [d0, d1, -1] of %x[0], %x[1] : (!x, !x) -> !model.shape<3>
  %0 = model.reshape %x, %s {zero_copies = true} : (!x, !model.shape<3>) -> tensor<?x?x?xf32>
  %1 = model.expand %0, %one : (tensor<?x?x?xf32>, !s) -> !x
  %2 = model.slice %1, %zero, %end, %one {axes = array<i64: 1>} : (!x, !s, !s, !s) -> !x
  return %2 : !x
}

// CHECK-LABEL: @a_reversal_and_a_bounded_slice_stay
// CHECK-COUNT-2: model.slice
func.func @a_reversal_and_a_bounded_slice_stay(%x: !v) -> !v {
  %back = model.constant_shape [-1] : !s
  %start = model.constant_shape [-9223372036854775807] : !s
  %zero = model.constant_shape [0] : !s
  %one = model.constant_shape [1] : !s
  %0 = model.slice %x, %back, %start, %back {axes = array<i64: 0>} : (!v, !s, !s, !s) -> !v
  %1 = model.slice %0, %zero, %one, %one {axes = array<i64: 0>} : (!v, !s, !s, !s) -> !v
  return %1 : !v
}

// CHECK-LABEL: @learns_and_records
// CHECK-SAME: #model.assume<d0 eq d1 of ["input1.0", "input0.1"]>
// CHECK: model.constant_shape [0]
func.func @learns_and_records(%a: !m, %b: !m) -> (!m, !s) {
  %0 = model.matmul %a, %b : (!m, !m) -> !m
  %1 = model.compute_shape [d0 - d1] of %a[1], %b[0] : (!m, !m) -> !s
  return %0, %1 : !m, !s
}

// CHECK-LABEL: @broadcasting_proves_no_equality
// CHECK-NOT: model.assume
// CHECK: [broadcast(d0, d1)] of %arg0[0], %arg1[0]
func.func @broadcasting_proves_no_equality(%a: !v, %b: !v) -> !s {
  %0 = model.add %a, %b : (!v, !v) -> !v
  %1 = model.compute_shape [d0] of %0[0] : (!v) -> !s
  return %1 : !s
}

// CHECK-LABEL: @a_size_from_data_is_rooted_at_its_operator
// CHECK: %[[FOUND:.*]] = model.non_zero
// CHECK-NEXT: [d0 * 2] of %[[FOUND]][1]
func.func @a_size_from_data_is_rooted_at_its_operator(%x: !v) -> !s {
  %0 = model.non_zero %x : (!v) -> tensor<1x?xi64>
  %1 = model.concat %0, %0 {axis = 1} : (tensor<1x?xi64>, tensor<1x?xi64>) -> tensor<1x?xi64>
  %2 = model.compute_shape [d0] of %1[1] : (tensor<1x?xi64>) -> !s
  return %2 : !s
}

// CHECK-LABEL: @a_proven_branch
// CHECK-NEXT: model.neg
// CHECK-NEXT: return
func.func @a_proven_branch(%x: !v {model.dims = [#model.dim<"n" min 2 max 9>]}) -> !v {
  %long = model.compute_shape [1 lt d0] of %x[0] : (!v) -> tensor<i1>
  %0 = model.if %long : (tensor<i1>) -> !v {
    %1 = model.neg %x : (!v) -> !v
    model.yield %1 : !v
  } else {
    model.yield %x : !v
  }
  return %0 : !v
}

// CHECK-LABEL: @a_loop_without_trips_stacks_nothing
// CHECK: model.loop {{.*}} -> (tensor<?xf32>, tensor<0x2xf32>)
// CHECK: model.loop {{.*}} -> (tensor<?xf32>, tensor<?x2xf32>)
func.func @a_loop_without_trips_stacks_nothing(%v: !v, %row: tensor<2xf32>, %go: tensor<i1>) -> (!m, !m) {
  %none = model.constant dense<0> : tensor<i64>
  %some = model.constant dense<3> : tensor<i64>
  %0:2 = model.loop %none, %go, %v : (tensor<i64>, tensor<i1>, !v) -> (!v, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %carried: !v):
    model.yield %go, %carried, %row : tensor<i1>, !v, tensor<2xf32>
  }
  %1:2 = model.loop %some, %go, %v : (tensor<i64>, tensor<i1>, !v) -> (!v, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %carried: !v):
    model.yield %go, %carried, %row : tensor<i1>, !v, tensor<2xf32>
  }
  %2 = model.neg %0#1 : (tensor<?x2xf32>) -> !m
  %3 = model.neg %1#1 : (tensor<?x2xf32>) -> !m
  return %2, %3 : !m, !m
}
