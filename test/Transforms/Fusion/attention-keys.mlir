// RUN: model-opt %s --fuse-transformers | FileCheck %s

!q = tensor<1x3x16xf32>
!few = tensor<1x2x3x4xf32>
!all = tensor<1x6x8xf32>

// In the second, the values are not repeated.
// CHECK-LABEL: @repeated_heads
// CHECK: model.attention {{.*}} kv_heads = 2
// CHECK-NEXT: model.attention {{.*}} kv_heads = 4
func.func @repeated_heads(%q: !q, %few: !few) -> (!q, !q) {
  %twice = model.constant_shape [1, 2, 2, 3, 4] : !model.shape<5>
  %heads = model.constant_shape [1, 4, 3, 4] : !model.shape<4>
  %merged = model.constant_shape [1, 3, 16] : !model.shape<3>
  %0 = model.unsqueeze %few {axes = array<i64: 2>} : (!few) -> tensor<1x2x1x3x4xf32>
  %1 = model.expand %0, %twice : (tensor<1x2x1x3x4xf32>, !model.shape<5>) -> tensor<1x2x2x3x4xf32>
  %2 = model.reshape %1, %heads : (tensor<1x2x2x3x4xf32>, !model.shape<4>) -> tensor<1x4x3x4xf32>
  %3 = model.permute %2 {perm = array<i64: 0, 2, 1, 3>} : (tensor<1x4x3x4xf32>) -> tensor<1x3x4x4xf32>
  %k = model.reshape %3, %merged : (tensor<1x3x4x4xf32>, !model.shape<3>) -> !q
  %4 = model.attention %q, %k, %k {heads = 4, kv_heads = 4, scale = 0.5 : f32} : (!q, !q, !q) -> !q
  %5 = model.attention %q, %k, %q {heads = 4, kv_heads = 4, scale = 0.5 : f32} : (!q, !q, !q) -> !q
  return %4, %5 : !q, !q
}

// With a past, the causal rule would count from the new keys.
// CHECK-LABEL: @past
// CHECK: model.attention {{.*}} past(%arg2, %arg3) {heads
// CHECK-NEXT: model.attention %arg0, %{{[0-9]+}}, %{{[0-9]+}} {causal = true
func.func @past(%q: !q, %few: !few, %past_k: !few, %past_v: !few) -> (!q, !q) {
  %merged = model.constant_shape [1, 6, 8] : !model.shape<3>
  %k0 = model.concat %past_k, %few {axis = 2} : (!few, !few) -> tensor<1x2x6x4xf32>
  %k1 = model.permute %k0 {perm = array<i64: 0, 2, 1, 3>} : (tensor<1x2x6x4xf32>) -> tensor<1x6x2x4xf32>
  %k = model.reshape %k1, %merged : (tensor<1x6x2x4xf32>, !model.shape<3>) -> !all
  %v0 = model.concat %past_v, %few {axis = 2} : (!few, !few) -> tensor<1x2x6x4xf32>
  %v1 = model.permute %v0 {perm = array<i64: 0, 2, 1, 3>} : (tensor<1x2x6x4xf32>) -> tensor<1x6x2x4xf32>
  %v = model.reshape %v1, %merged : (tensor<1x6x2x4xf32>, !model.shape<3>) -> !all
  %0 = model.attention %q, %k, %v {heads = 4, kv_heads = 2, scale = 0.5 : f32} : (!q, !all, !all) -> !q
  %1 = model.attention %q, %k, %v {causal = true, heads = 4, kv_heads = 2, scale = 0.5 : f32} : (!q, !all, !all) -> !q
  return %0, %1 : !q, !q
}
