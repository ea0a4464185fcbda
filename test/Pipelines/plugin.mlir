// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline="builtin.module(model-pipeline{backends=xnnpack})" | FileCheck %s

// CHECK: model.delegate "xnnpack"
// CHECK: model.linear
// CHECK: arith.negf
func.func @main(%x: tensor<3x4xf32>) -> tensor<3x5xf32> {
  %w = model.constant dense<2.0> : tensor<4x5xf32>
  %0 = model.matmul %x, %w : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
  %1 = arith.negf %0 : tensor<3x5xf32>
  return %1 : tensor<3x5xf32>
}
