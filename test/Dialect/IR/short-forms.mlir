// RUN: model-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: model.add %arg0, %arg0 : (tensor<1x2x4xf32>, tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
// CHECK: model.permute %{{.*}} {perm = [0, 2, 1]}
// CHECK: model.conv %{{.*}} {dilations = array<i64: 1>, pads = array<i64: 0, 0>, strides = [2]} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> tensor<1x3x2xf32>
// CHECK: model.linear %{{.*}} {weight_layout = "out_in"}
func.func @f(%x: tensor<1x2x4xf32>, %kernel: tensor<3x2x1xf32>, %w: tensor<5x4xf32>) {
  %0 = model.add %x, %x : tensor<1x2x4xf32>
  %1 = model.permute %x {perm = [0, 2, 1]} : (tensor<1x2x4xf32>) -> tensor<1x4x2xf32>
  %2 = model.conv %x, %kernel {strides = [2]} : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> (tensor<1x3x2xf32>)
  %3 = model.linear %x, %w : (tensor<1x2x4xf32>, tensor<5x4xf32>) -> tensor<1x2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{expected the types of 2 operands and of one result}}
  %0 = model.add %x, %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{failed to satisfy constraint: list of i64}}
  %0 = model.permute %x {perm = [0.0]} : (tensor<4xf32>) -> tensor<4xf32>
  return
}
