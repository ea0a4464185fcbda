// RUN: model-opt %s --partition-vulkan --inline-delegates | FileCheck %s --implicit-check-not=model.delegate --implicit-check-not=model.vulkan --implicit-check-not=relayout
// RUN: model-opt %s --partition-xnnpack --inline-delegates=backend=vulkan | FileCheck %s --check-prefix=OTHER
// RUN: model-opt %s --partition-native=prepare=false --canonicalize | FileCheck %s --check-prefix=FROZEN
// RUN: model-opt %s --partition-xnnpack=shared-only | FileCheck %s --check-prefix=SHARED

// CHECK: model.linear
// CHECK: model.linear
// OTHER: model.delegate "xnnpack"
// FROZEN: model.delegate "native"
// FROZEN-NOT: model.linear
// FROZEN: model.yield
// SHARED: %[[W:.*]] = model.constant
// SHARED: model.delegate "xnnpack"(%arg0, %[[W]])
func.func @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %w = model.constant dense<0.5> : tensor<4x4xf32>
  %0 = model.matmul %x, %w : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
  %1 = model.matmul %0, %w : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}
