// RUN: model-opt %s | model-opt --emit-bytecode | model-opt | FileCheck %s

!m = tensor<?x?xf32>
!s = tensor<1x?x8xf32>

// CHECK-LABEL: @shapes
// CHECK-SAME: model.dims = [#model.dim<"rows" min 1 max 8>, #model.dim<"columns">]
// CHECK-SAME: #model.assume<d0 + d1 ne 0 of ["rows", "columns"]>
func.func @shapes(%x: !m {model.dims = [#model.dim<"rows" min 1 max 8>, #model.dim<"columns">]}, %s: !model.shape<2>)
    -> !model.shape<4> attributes {model.assume = [#model.assume<d0 + d1 ne 0 of ["rows", "columns"]>]} {
  // CHECK: [d0 * (d1 + -4), d0 - (d1 - 1), select(d0 lt 2, min(d0, d1), d1 floordiv 2), 64] of %arg0[0], %arg1[1]
  %0 = model.compute_shape [d0 * (d1 + -4), d0 - (d1 - 1), select(d0 lt 2, min(d0, d1), d1 floordiv 2), 64]
      of %x[0], %s[1] : (!m, !model.shape<2>) -> !model.shape<4>
  return %0 : !model.shape<4>
}

// CHECK-LABEL: @regions
func.func @regions(%x: !s, %flag: tensor<i1>, %past: tensor<1x1x?x8xf32>) -> !s {
  // CHECK: model.delegate "native"(%arg0, %arg2)
  %0 = model.delegate "native"(%x, %past) : (!s, tensor<1x1x?x8xf32>) -> !s {
  ^bb0(%a: !s, %p: tensor<1x1x?x8xf32>):
    // CHECK: model.attention {{.*}} past(%{{.*}}) {causal = true, heads = 1
    %y:3 = model.attention %a, %a, %a past(%p, %p) {heads = 1, kv_heads = 1, scale = 1.0 : f32, causal = true}
        : (!s, !s, !s, tensor<1x1x?x8xf32>, tensor<1x1x?x8xf32>) -> (!s, tensor<1x1x?x8xf32>, tensor<1x1x?x8xf32>)
    model.yield %y#0 : !s
  }
  // CHECK: model.if %arg1
  // CHECK: } else {
  %1 = model.if %flag : (tensor<i1>) -> !s { model.yield %0 : !s } else { model.yield %x : !s }
  return %1 : !s
}
