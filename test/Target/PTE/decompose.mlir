// RUN: model-opt --pte-decompose --fold-shapes %s | FileCheck %s

// The three query heads of each key head become rows, so the keys are never repeated.
// CHECK-LABEL: func @grouped_attention
// CHECK-NOT: model.expand
// CHECK: %[[KEYS:.*]] = model.concat
// CHECK: %[[VALUES:.*]] = model.concat
// CHECK: model.matmul {{.*}} (tensor<1x2x?x8xf32>, tensor<1x2x8x?xf32>)
// CHECK-NEXT: model.softmax
// CHECK-NEXT: model.matmul %{{.*}}, %[[VALUES]]
// CHECK: return %{{.*}}, %[[KEYS]], %[[VALUES]]
func.func @grouped_attention(
    %q: tensor<1x?x48xf32> {model.dims = [#model.dim<"t">]},
    %k: tensor<1x?x16xf32> {model.dims = [#model.dim<"t">]},
    %past: tensor<1x2x?x8xf32> {model.dims = [#model.dim<"p">]})
    -> (tensor<1x?x48xf32>, tensor<1x2x?x8xf32>, tensor<1x2x?x8xf32>) {
  %v = model.neg %k : (tensor<1x?x16xf32>) -> tensor<1x?x16xf32>
  %0:3 = model.attention %q, %k, %v past(%past, %past) {heads = 6, kv_heads = 2, scale = 0.5 : f32}
      : (tensor<1x?x48xf32>, tensor<1x?x16xf32>, tensor<1x?x16xf32>, tensor<1x2x?x8xf32>, tensor<1x2x?x8xf32>)
      -> (tensor<1x?x48xf32>, tensor<1x2x?x8xf32>, tensor<1x2x?x8xf32>)
  return %0#0, %0#1, %0#2 : tensor<1x?x48xf32>, tensor<1x2x?x8xf32>, tensor<1x2x?x8xf32>
}

// ATen has a layer norm, and no RMS norm.
// CHECK-LABEL: func @norms
// CHECK: model.reduce_mean
// CHECK: model.rsqrt
// CHECK-NOT: model.rms_norm
// CHECK: model.layer_norm
func.func @norms(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %0 = model.rms_norm %x {epsilon = 1.0e-5 : f32} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  %1 = model.layer_norm %0 {epsilon = 1.0e-5 : f32} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  return %1 : tensor<2x8xf32>
}

// CHECK-LABEL: func @epilogue
// CHECK: %[[SUM:.*]] = model.linear %arg0, %arg1 {weight_layout = "out_in"}
// CHECK: model.add %[[SUM]], %arg0
// CHECK: model.sigmoid
// CHECK: model.mul
// CHECK: model.clamp {{.*}} {max = 6
func.func @epilogue(%x: tensor<2x8xf32>, %w: tensor<8x8xf32>) -> tensor<2x8xf32> {
  %0 = model.linear %x, %w residual(%x) {weight_layout = "out_in", activation = "silu", max = 6.0 : f32}
      : (tensor<2x8xf32>, tensor<8x8xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: func @recurrent
// CHECK: model.loop
// CHECK: model.linear
// CHECK: model.tanh
// CHECK: model.yield
// CHECK-NOT: model.linear
// CHECK: model.rnn {{.*}} pte.refusal = "it has the activation Elu"
func.func @recurrent(%x: tensor<?x1x4xf32>, %w: tensor<1x4x4xf32>)
    -> (tensor<?x1x1x4xf32>, tensor<?x1x1x4xf32>) {
  %0:2 = model.rnn %x, %w : (tensor<?x1x4xf32>, tensor<1x4x4xf32>) -> (tensor<?x1x1x4xf32>, tensor<1x1x4xf32>)
  %1:2 = model.rnn %x, %w {activations = "Elu"}
      : (tensor<?x1x4xf32>, tensor<1x4x4xf32>) -> (tensor<?x1x1x4xf32>, tensor<1x1x4xf32>)
  return %0#0, %1#0 : tensor<?x1x1x4xf32>, tensor<?x1x1x4xf32>
}
