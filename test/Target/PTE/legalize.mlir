// RUN: model-opt --pte-legalize %s | FileCheck %s --check-prefixes=CHECK,XNNPACK
// RUN: model-opt --pte-legalize=xnnpack=false %s | FileCheck %s --check-prefixes=CHECK,ATEN

// CHECK-LABEL: func @linear
// XNNPACK-NEXT: model.linear
// XNNPACK-NEXT: return
// ATEN: %[[COLUMNS:.*]] = model.permute %arg0
// ATEN: model.matmul %arg1, %[[COLUMNS]]
// ATEN: model.clamp
func.func @linear(%x: tensor<2x8xf32>, %w: tensor<4x8xf32>) -> tensor<2x4xf32> {
  %0 = model.linear %x, %w {weight_layout = "out_in", min = 0.0 : f32}
      : (tensor<2x8xf32>, tensor<4x8xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// XNNPACK takes a mean over a static last axis as that of an image or, where the reshape to one has
// two dynamic sizes, as a product.
// CHECK-LABEL: func @means
// XNNPACK: model.reduce_mean {{.*}} (tensor<?x1x8x1xf32>) -> tensor<?x1x1x1xf32>
// XNNPACK: model.constant dense<1.250000e-01> : tensor<1x8xf32>
// XNNPACK: model.linear %arg1
// ATEN: model.reduce_mean %arg0
// ATEN: model.reduce_mean %arg1
// CHECK: model.reduce_mean %arg0 {axes = array<i64: 0>
func.func @means(%x: tensor<?x8xf32>, %y: tensor<?x?x8xf32>)
    -> (tensor<?xf32>, tensor<?x?xf32>, tensor<8xf32>) {
  %0 = model.reduce_mean %x {axes = array<i64: 1>} : (tensor<?x8xf32>) -> tensor<?xf32>
  %1 = model.reduce_mean %y {axes = array<i64: 2>} : (tensor<?x?x8xf32>) -> tensor<?x?xf32>
  %2 = model.reduce_mean %x {axes = array<i64: 0>} : (tensor<?x8xf32>) -> tensor<8xf32>
  return %0, %1, %2 : tensor<?xf32>, tensor<?x?xf32>, tensor<8xf32>
}

// CHECK-LABEL: func @long_mean
// XNNPACK: model.reduce_mean {{.*}} (tensor<?x1x18x32xf32>) -> tensor<?x1x1x32xf32>
// XNNPACK: model.reduce_mean {{.*}} (tensor<?x1x32x1xf32>) -> tensor<?x1x1x1xf32>
// ATEN: model.reduce_mean %arg0
func.func @long_mean(%x: tensor<?x576xf32>) -> tensor<?xf32> {
  %0 = model.reduce_mean %x {axes = array<i64: 1>} : (tensor<?x576xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func @uneven_conv
// XNNPACK-NOT: model.pad
// XNNPACK: model.conv {{.*}} pads = array<i64: 0, 2, 0, 0>{{.*}} -> tensor<1x1x9x4xf32>
// ATEN: model.pad
// ATEN: model.conv {{.*}} pads = array<i64: 0, 0, 0, 0>{{.*}} -> tensor<1x4x1x9xf32>
func.func @uneven_conv(%x: tensor<1x9x2xf32>) -> tensor<1x9x4xf32> {
  %w = model.constant dense<1.0> : tensor<4x3x2xf32>
  %0 = model.conv %x, %w {layout = "channels_last", strides = array<i64: 1>, dilations = array<i64: 1>,
                          pads = array<i64: 2, 0>} : (tensor<1x9x2xf32>, tensor<4x3x2xf32>) -> tensor<1x9x4xf32>
  return %0 : tensor<1x9x4xf32>
}

// CHECK-LABEL: func @reflect
// CHECK: %[[INDICES:.*]] = model.constant dense<[2, 1, 0, 1, 2, 3, 2]>
// CHECK: model.gather %arg0, %[[INDICES]]
func.func @reflect(%x: tensor<4xf32>) -> tensor<7xf32> {
  %pads = model.constant_shape [2, 1] : !model.shape<2>
  %0 = model.pad %x, %pads {axes = array<i64: 0>, mode = "reflect"}
      : (tensor<4xf32>, !model.shape<2>) -> tensor<7xf32>
  return %0 : tensor<7xf32>
}

// CHECK-LABEL: func @long_concat
// XNNPACK: %[[FIRST:.*]] = model.concat %arg0, %arg0, %arg0, %arg0, %arg0 {
// XNNPACK: model.concat %[[FIRST]], %arg0 {
// ATEN: model.concat %arg0, %arg0, %arg0, %arg0, %arg0, %arg0 {
func.func @long_concat(%x: tensor<2xf32>) -> tensor<12xf32> {
  %0 = model.concat %x, %x, %x, %x, %x, %x {axis = 0}
      : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<12xf32>
  return %0 : tensor<12xf32>
}
