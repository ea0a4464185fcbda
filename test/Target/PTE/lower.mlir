// RUN: model-opt --pte-bound-shapes %s | FileCheck %s --check-prefix=BOUNDS
// RUN: model-opt --pte-bound-shapes --pte-lower-to-aten %s | FileCheck %s

// BOUNDS-LABEL: func @main
// BOUNDS: model.expand {{.*}} {pte.bounds = [array<i64: 5, 8>]}
// CHECK-LABEL: func @forward
// CHECK-NEXT: %[[N:.*]] = model.custom "aten::sym_size.int"(%arg0) {args = [#model.operand<0>, 0]}
// CHECK-NEXT: %[[HALF:.*]] = model.custom "executorch_prim::floordiv.Scalar"(%[[N]]) {args = [#model.operand<0>, 2]}
// CHECK-NEXT: %[[ROWS:.*]] = model.custom "executorch_prim::add.Scalar"(%[[HALF]]) {args = [#model.operand<0>, 1]}
// CHECK-NEXT: %[[Y:.*]] = model.custom "aten::expand_copy.out"(%arg0, %[[ROWS]], %[[N]])
// CHECK-SAME: {args = [#model.operand<0>, [#model.operand<1>, #model.operand<2>], false]} {pte.bounds = [array<i64: 5, 8>]
// CHECK-NEXT: model.custom "aten::add.out"(%[[Y]], %arg0) {args = [#model.operand<0>, #model.operand<1>, 1]}
// CHECK-NEXT: return
func.func @main(%x: tensor<?xf32> {model.dims = [#model.dim<"n" max 8>]}) -> tensor<?x?xf32> {
  %shape = model.compute_shape [d0 floordiv 2 + 1, 1] of %x[0] : (tensor<?xf32>) -> !model.shape<2>
  %0 = model.expand %x, %shape : (tensor<?xf32>, !model.shape<2>) -> tensor<?x?xf32>
  %1 = model.add %0, %x : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// Sizes are followed through a delegate, and what depends on data is bounded where it can be.
// BOUNDS-LABEL: func @bounds
// BOUNDS: model.delegate {{.*}} {pte.bounds = [array<i64: 12>]}
// BOUNDS: model.non_zero {{.*}} {pte.bounds = [array<i64: 1, 12>]}
// BOUNDS: model.range {{.*}} pte.refusal = "a size of its result depends on data, and has no bound"
// BOUNDS-NOT: pte.refusal
// CHECK-LABEL: func @bounds
// CHECK: model.concat
// CHECK: model.custom "aten::nonzero.out"{{.*}}[array<i64: 12, 1>]
// CHECK: model.range
func.func @bounds(%x: tensor<?xf32> {model.dims = [#model.dim<"n" max 6>]}, %n: tensor<i64>)
    -> (tensor<1x?xi64>, tensor<?xi64>) {
  %0 = model.delegate "xnnpack"(%x) : (tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%part: tensor<?xf32>):
    %joined = model.concat %part, %part {axis = 0} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    model.yield %joined : tensor<?xf32>
  }
  %1 = model.non_zero %0 : (tensor<?xf32>) -> tensor<1x?xi64>
  %one = model.constant dense<1> : tensor<i64>
  %2 = model.range %one, %n, %one : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  %3 = model.neg %2 : (tensor<?xi64>) -> tensor<?xi64>
  return %1, %3 : tensor<1x?xi64>, tensor<?xi64>
}

// Only indices that may be negative are wrapped.
// CHECK-LABEL: func @indices
// CHECK-NOT: aten::where
// CHECK: aten::index_select.out
// CHECK: aten::where.self_out
// CHECK: aten::index_select.out
func.func @indices(%x: tensor<5xf32>, %given: tensor<2xi64>) -> tensor<2xf32> {
  %known = model.constant dense<[4, 0, 1]> : tensor<3xi64>
  %0 = model.gather %x, %known {axis = 0} : (tensor<5xf32>, tensor<3xi64>) -> tensor<3xf32>
  %1 = model.gather %0, %given {axis = 0} : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
