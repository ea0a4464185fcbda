// RUN: model-opt %s --fuse-transformers | FileCheck %s

!x = tensor<1x?x4xf32>
!c = tensor<1x?x1xf32>
!k = tensor<1x4x?xf32>
!p = tensor<1x?x?xf32>
!s = tensor<f32>

// CHECK-LABEL: @gelu
// CHECK: model.gelu %arg0
// CHECK-NOT: model.gelu
// CHECK: return
func.func @gelu(%x: !x) -> (!x, !x) {
  %root = model.constant dense<1.41421354> : !s
  %one = model.constant dense<1.0> : !s
  %half = model.constant dense<0.5> : !s
  %near = model.constant dense<0.501> : !s
  %0 = model.div %x, %root : (!x, !s) -> !x
  %1 = model.erf %0 : (!x) -> !x
  %2 = model.add %1, %one : (!x, !s) -> !x
  %3 = model.mul %x, %2 : (!x, !x) -> !x
  %4 = model.mul %3, %half : (!x, !s) -> !x
  %5 = model.mul %3, %near : (!x, !s) -> !x
  return %4, %5 : !x, !x
}

// CHECK-LABEL: @gated
// CHECK-NEXT: model.gated %arg0, %{{.*}} {activation = "silu"}
func.func @gated(%x: !x {model.dims = [#model.dim<"t">]}, %y: !x {model.dims = [#model.dim<"t">]}) -> !x {
  %0 = model.sigmoid %x : (!x) -> !x
  %1 = model.mul %0, %x : (!x, !x) -> !x
  %2 = model.mul %1, %y : (!x, !x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @norms
// CHECK: model.rms_norm %arg0 scale(%arg2)
// CHECK: model.mul %arg1
func.func @norms(%x: !x, %other: !x, %scale: tensor<4xf32>) -> (!x, !x) {
  %epsilon = model.constant dense<0.001> : !s
  %0 = model.mul %x, %x : (!x, !x) -> !x
  %1 = model.reduce_mean %0 {axes = array<i64: 2>, keep_dims = true} : (!x) -> !c
  %2 = model.add %1, %epsilon : (!c, !s) -> !c
  %3 = model.rsqrt %2 : (!c) -> !c
  %4 = model.mul %x, %3 : (!x, !c) -> !x
  %5 = model.mul %scale, %4 : (tensor<4xf32>, !x) -> !x
  %6 = model.mul %other, %3 : (!x, !c) -> !x
  return %5, %6 : !x, !x
}

// CHECK-LABEL: @attention
// CHECK-NEXT: model.attention %arg0, %arg0, %arg0 {heads = 1 : i64, kv_heads = 1 : i64, scale = 2.5
// CHECK-NEXT: return
func.func @attention(%x: !x) -> !x {
  %four = model.constant dense<4.0> : !s
  %k = model.permute %x {perm = array<i64: 0, 2, 1>} : (!x) -> !k
  %0 = model.matmul %x, %k : (!x, !k) -> !p
  %1 = model.div %0, %four : (!p, !s) -> !p
  %2 = model.softmax %1 {axis = 2} : (!p) -> !p
  %3 = model.matmul %2, %x : (!p, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @softmax_over_the_queries
// CHECK-NOT: model.attention
func.func @softmax_over_the_queries(%x: !x, %k: !k) -> !x {
  %0 = model.matmul %x, %k : (!x, !k) -> !p
  %1 = model.softmax %0 {axis = 1} : (!p) -> !p
  %2 = model.matmul %1, %x : (!p, !x) -> !x
  return %2 : !x
}

// A select hides a NaN, which adding its filler would not. So the mask has both parts.
// CHECK-LABEL: @selecting_mask
// CHECK: %[[MASK:.*]] = model.concat {{.*}} -> tensor<2x1x1x1x?xf32>
// CHECK-NEXT: model.attention %arg0, %arg0, %arg0 mask(%[[MASK]])
// CHECK-NEXT: return
func.func @selecting_mask(%x: !x, %keep: tensor<?xi1>) -> !x {
  %fill = model.constant dense<-1.0e4> : !s
  %k = model.permute %x {perm = array<i64: 0, 2, 1>} : (!x) -> !k
  %0 = model.matmul %x, %k : (!x, !k) -> !p
  %1 = model.where %keep, %0, %fill : (tensor<?xi1>, !p, !s) -> !p
  %2 = model.softmax %1 {axis = 2} : (!p) -> !p
  %3 = model.matmul %2, %x : (!p, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @select_between_scores
// CHECK-NOT: model.attention
func.func @select_between_scores(%x: !x, %keep: tensor<?xi1>, %others: !p) -> !x {
  %k = model.permute %x {perm = array<i64: 0, 2, 1>} : (!x) -> !k
  %0 = model.matmul %x, %k : (!x, !k) -> !p
  %1 = model.where %keep, %0, %others : (tensor<?xi1>, !p, !p) -> !p
  %2 = model.softmax %1 {axis = 2} : (!p) -> !p
  %3 = model.matmul %2, %x : (!p, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @zeroed_nan
// CHECK-NEXT: model.attention {{.*}} zero_masked_rows = "nan"
// CHECK-NEXT: return
func.func @zeroed_nan(%x: !x) -> !x {
  %zero = model.constant dense<0.0> : !s
  %k = model.permute %x {perm = array<i64: 0, 2, 1>} : (!x) -> !k
  %0 = model.matmul %x, %k : (!x, !k) -> !p
  %1 = model.softmax %0 {axis = 2} : (!p) -> !p
  %same = model.equal %1, %1 : (!p, !p) -> tensor<1x?x?xi1>
  %is_nan = model.not %same : (tensor<1x?x?xi1>) -> tensor<1x?x?xi1>
  %2 = model.where %is_nan, %zero, %1 : (tensor<1x?x?xi1>, !s, !p) -> !p
  %3 = model.matmul %2, %x : (!p, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @nan_becomes_one
// CHECK-NOT: model.attention
func.func @nan_becomes_one(%x: !x) -> !x {
  %one = model.constant dense<1.0> : !s
  %k = model.permute %x {perm = array<i64: 0, 2, 1>} : (!x) -> !k
  %0 = model.matmul %x, %k : (!x, !k) -> !p
  %1 = model.softmax %0 {axis = 2} : (!p) -> !p
  %same = model.equal %1, %1 : (!p, !p) -> tensor<1x?x?xi1>
  %is_nan = model.not %same : (tensor<1x?x?xi1>) -> tensor<1x?x?xi1>
  %2 = model.where %is_nan, %one, %1 : (tensor<1x?x?xi1>, !s, !p) -> !p
  %3 = model.matmul %2, %x : (!p, !x) -> !x
  return %3 : !x
}
