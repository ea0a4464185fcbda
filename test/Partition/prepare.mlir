// RUN: model-opt %s --partition-xnnpack=dynamic-linear | FileCheck %s --check-prefixes=CHECK,LAST,DYNAMIC
// RUN: model-opt %s --partition-native | FileCheck %s --check-prefixes=CHECK,LAST
// RUN: model-opt %s --channels-last --partition-vulkan=tag=false | FileCheck %s --check-prefixes=CHECK,FIRST
// RUN: model-opt %s --channels-last --channels-first --fold-constants --canonicalize | FileCheck %s --check-prefix=BACK
// RUN: model-opt %s --partition-xnnpack="dynamic-linear prepare=false" | FileCheck %s --check-prefix=AS-IS

// CHECK-LABEL: @convolution
// CHECK: model.delegate
// LAST: model.conv {{.*}} layout = "channels_last", min = 0.0
// FIRST-NOT: model.permute
// FIRST: model.conv {{.*}} {dilations = array<i64: 1, 1>, min = 0.0
// CHECK-NOT: model.clamp
// CHECK: model.yield
// CHECK-NOT: model.delegate
// BACK-LABEL: @convolution
// BACK-NOT: {{model.permute|channels_last}}
// BACK: return
// AS-IS-LABEL: @convolution
// AS-IS-NOT: model.delegate
// AS-IS: model.conv
func.func @convolution(%x: tensor<1x3x8x8xf32>) -> tensor<1x4x6x6xf32> {
  %weight = model.constant dense<0.1> : tensor<4x3x3x3xf32>
  %0 = model.conv %x, %weight
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>}
      : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<1x4x6x6xf32>
  %1 = model.clamp %0 {min = 0.0 : f32} : (tensor<1x4x6x6xf32>) -> tensor<1x4x6x6xf32>
  return %1 : tensor<1x4x6x6xf32>
}

// CHECK-LABEL: @product_and_sum
// DYNAMIC-COUNT-2: model.constant
// CHECK: model.delegate
// DYNAMIC-NOT: model.constant
// CHECK: model.linear
// CHECK-NEXT: model.yield
// AS-IS-LABEL: @product_and_sum
// AS-IS: model.matmul
func.func @product_and_sum(%x: tensor<?x2xf32>) -> tensor<?x3xf32> {
  %weight = model.constant dense<[[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]> : tensor<2x3xf32>
  %bias = model.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %0 = model.matmul %x, %weight : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %1 = model.add %0, %bias : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}
