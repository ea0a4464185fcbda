// RUN: model-opt %s --relax-products --narrow-caches | FileCheck %s
// RUN: model-opt %s --narrow-caches | FileCheck %s --check-prefix=EXACT

// EXACT-NOT: f16
// EXACT-NOT: relaxed

!cache = tensor<1x1x8x4xf32>
!state = !model.state<!cache>
!token = tensor<1x1x4xf32>
!new = tensor<1x1x1x4xf32>

// CHECK: model.global @keys : tensor<1x1x8x4xf16>
// CHECK: model.global @values : tensor<1x1x8x4xf16>
// CHECK: model.global @partner : tensor<1x1x8x4xf32>
// CHECK: model.global @seen : tensor<1x1x8x4xf32>
model.global @keys : !cache
model.global @values : !cache
model.global @partner : !cache
model.global @seen : !cache

// CHECK-LABEL: @step
// CHECK: %[[NARROW:.*]] = model.cast %arg1 {{.*}} -> tensor<1x1x1x4xf16>
// CHECK: model.update %{{.*}}, %arg2, %[[NARROW]]
// CHECK: model.cached_attention {{.*}} relaxed = true
func.func @step(%q: !token, %k: !new, %at: tensor<1xi64>) -> !token {
  %keys = model.get_global @keys : !state
  %values = model.get_global @values : !state
  model.update %keys, %at, %k {axis = 2} : !state, tensor<1xi64>, !new
  %y = model.cached_attention %q, %keys, %values {heads = 1, kv_heads = 1, scale = 1.0} : (!token, !state, !state) -> !token
  return %y : !token
}

// A state that is also read keeps its type, and so does its partner.
func.func @read(%q: !token) -> (!token, !cache) {
  %keys = model.get_global @partner : !state
  %values = model.get_global @seen : !state
  %y = model.cached_attention %q, %keys, %values {heads = 1, kv_heads = 1, scale = 1.0} : (!token, !state, !state) -> !token
  %all = model.read %values : (!state) -> !cache
  return %y, %all : !token, !cache
}

// CHECK-LABEL: @products
// CHECK: model.linear {{.*}} {relaxed = true
// CHECK: model.delegate
// CHECK-NOT: relaxed
func.func @products(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = model.linear %x, %x {weight_layout = "out_in"} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = model.delegate "xnnpack"(%0) : (tensor<4x4xf32>) -> tensor<4x4xf32> {
  ^bb0(%a: tensor<4x4xf32>):
    %w = model.constant dense<0.5> : tensor<4x4xf32>
    %2 = model.linear %a, %w {weight_layout = "out_in"} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    model.yield %2 : tensor<4x4xf32>
  }
  return %1 : tensor<4x4xf32>
}
