// RUN: model-opt --pte-partition-xnnpack %s | FileCheck %s --check-prefixes=CHECK,OWNED
// RUN: model-opt --pte-partition-xnnpack=dynamic-linear %s | FileCheck %s --check-prefixes=CHECK,DYNAMIC

// The delegate frees its constants after loading, so it may own only what it packs.
// CHECK-LABEL: func @ownership
// DYNAMIC: model.constant dense<1.0
// CHECK: model.constant dense<2.0
// CHECK: model.delegate "xnnpack"
// OWNED: model.constant dense<1.0
// CHECK-NOT: model.constant
// CHECK: model.linear
// CHECK-NEXT: model.mul
func.func @ownership(%x: tensor<2x8xf32>) -> tensor<2x4xf32> {
  %w = model.constant dense<1.0> : tensor<4x8xf32>
  %factor = model.constant dense<2.0> : tensor<4xf32>
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (tensor<2x8xf32>, tensor<4x8xf32>) -> tensor<2x4xf32>
  %1 = model.mul %0, %factor : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// A weight is not packed without its bias.
// CHECK-LABEL: func @computed_bias
// CHECK: model.constant
// CHECK: model.delegate
func.func @computed_bias(%x: tensor<2x8xf32>, %bias: tensor<4xf32>) -> tensor<2x4xf32> {
  %w = model.constant dense<3.0> : tensor<4x8xf32>
  %0 = model.linear %x, %w, %bias {weight_layout = "out_in"}
      : (tensor<2x8xf32>, tensor<4x8xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: func @left_out
// CHECK-NOT: model.delegate
// CHECK: model.unsqueeze {{.*}} "xnnpack: more than one size is dynamic"
// CHECK: model.softmax {{.*}} "xnnpack: the axis is not the last"
// CHECK: model.abs {{.*}} "xnnpack: the elements are not f32"
func.func @left_out(%x: tensor<?x?xf32>, %n: tensor<2xi32>) -> (tensor<?x?x1xf32>, tensor<2xi32>) {
  %0 = model.unsqueeze %x {axes = array<i64: 2>} : (tensor<?x?xf32>) -> tensor<?x?x1xf32>
  %1 = model.softmax %0 {axis = 0} : (tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
  %2 = model.abs %n : (tensor<2xi32>) -> tensor<2xi32>
  return %1, %2 : tensor<?x?x1xf32>, tensor<2xi32>
}
