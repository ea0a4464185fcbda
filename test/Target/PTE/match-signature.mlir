// RUN: model-opt --pte-match-signature %s | FileCheck %s

// CHECK-LABEL: @bounded
// CHECK: model.assert {{.*}} "a size is below its bound"
// CHECK: model.assert {{.*}} "two inputs disagree on a size"
func.func @bounded(%x: tensor<?xf32> {model.dims = [#model.dim<"n" min 2 max 8>]},
                   %y: tensor<?xf32> {model.dims = [#model.dim<"n" min 2 max 8>]}) {
  return
}

// The runtime's own check of the number of elements is enough.
// CHECK-LABEL: @only_an_upper_bound
// CHECK-NEXT: model.custom "aten::sym_size.int"
// CHECK-NOT: model.assert
func.func @only_an_upper_bound(%x: tensor<?xf32> {model.dims = [#model.dim<"n" max 8>]}) {
  return
}

// CHECK-LABEL: @two_upper_bounds
// CHECK-COUNT-2: model.assert {{.*}} "a size is above its bound"
func.func @two_upper_bounds(
    %x: tensor<?x?xf32> {model.dims = [#model.dim<"n" max 8>, #model.dim<"m" max 4>]}) {
  return
}

// CHECK-LABEL: @channels_last
// CHECK-NEXT: %[[DENSE:.*]] = model.custom "dim_order_ops::_to_dim_order_copy.out"(%arg0) {args = [#model.operand<0>, false, [0, 1, 2, 3]]}
// CHECK-NEXT: return %[[DENSE]]
func.func @channels_last(%x: tensor<1x3x2x2xf32> {model.channels_last}) -> tensor<1x3x2x2xf32> {
  return %x : tensor<1x3x2x2xf32>
}

// CHECK-LABEL: @written_input
// CHECK-NEXT: return %arg1, %arg0
func.func @written_input(%x: tensor<2xf32>, %cache: tensor<3xf32>)
    -> (tensor<2xf32>, tensor<3xf32> {model.writes = 1, model.extra}) {
  return %x, %cache : tensor<2xf32>, tensor<3xf32>
}
