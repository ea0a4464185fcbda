// RUN: model-opt %s --share-weights | FileCheck %s

!w = tensor<2x2xf32>

// CHECK-COUNT-3: model.constant dense_resource<first>
// CHECK-NEXT: model.constant dense_resource<different>
// CHECK-COUNT-2: weight_layout = "in_out"
// CHECK-NEXT: weight_layout = "out_in"
// CHECK-NEXT: weight_layout = "in_out"
func.func @main(%x: !w) -> !w {
  %a = model.constant dense_resource<first> : !w
  %b = model.constant dense_resource<equal> : !w
  %c = model.constant dense_resource<transposed> : !w
  %d = model.constant dense_resource<different> : !w
  %0 = model.linear %x, %a {weight_layout = "in_out"} : (!w, !w) -> !w
  %1 = model.linear %0, %b {weight_layout = "in_out"} : (!w, !w) -> !w
  %2 = model.linear %1, %c {weight_layout = "in_out"} : (!w, !w) -> !w
  %3 = model.linear %2, %d {weight_layout = "in_out"} : (!w, !w) -> !w
  return %3 : !w
}

{-# dialect_resources: { builtin: {
  first: "0x0400000000000001000000020000000300000004",
  equal: "0x0400000000000001000000020000000300000004",
  transposed: "0x0400000000000001000000030000000200000004",
  different: "0x0400000000000001000000030000000500000004"
} } #-}
