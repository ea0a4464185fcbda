// RUN: model-opt --update-in-place %s | FileCheck %s
// RUN: sed 's/dense<1.0>/dense<0x7FC00000>/' %s | model-opt --update-in-place | FileCheck %s --check-prefix=NAN

!cache = tensor<1x2x8x4xf32>
!state = !model.state<!cache>
!rows = tensor<1x8x8xf32>
model.global @cache : !cache = dense<1.0> : !cache

// A NaN in the part that is never read would be lost.
// CHECK: model.cached_attention
// NAN-NOT: model.cached_attention
// NAN: model.attention
func.func @main(%q: tensor<1x1x8xf32>, %mask: tensor<8xi1>) -> tensor<1x1x8xf32> {
  %state = model.get_global @cache : !state
  %heads = model.read %state : (!state) -> !cache
  %0 = model.permute %heads {perm = array<i64: 0, 2, 1, 3>} : (!cache) -> tensor<1x8x2x4xf32>
  %shape = model.constant_shape [1, 8, 8] : !model.shape<3>
  %rows = model.reshape %0, %shape : (tensor<1x8x2x4xf32>, !model.shape<3>) -> !rows
  %1 = model.attention %q, %rows, %rows mask(%mask) {heads = 2, kv_heads = 2, scale = 1.0 : f32}
      : (tensor<1x1x8xf32>, !rows, !rows, tensor<8xi1>) -> tensor<1x1x8xf32>
  return %1 : tensor<1x1x8xf32>
}
