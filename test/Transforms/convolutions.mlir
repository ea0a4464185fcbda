// RUN: model-opt %s --fold-batch-norm --fold-constants --canonicalize | FileCheck %s --check-prefix=NORM
// RUN: model-opt %s --channels-last --fold-constants | FileCheck %s --check-prefix=LAYOUT
// RUN: model-opt %s --fuse-activations | FileCheck %s --check-prefix=CLAMP
// RUN: model-opt %s --channels-last --fold-constants --fuse-activations=native | FileCheck %s --check-prefix=NATIVE

!x = tensor<1x2x?xf32>
!w = tensor<2x2x1xf32>
!c = tensor<2xf32>
#one = array<i64: 1>
#none = array<i64: 0, 0>

// NORM-LABEL: @batch_norm
// NORM-DAG: dense<6.000000e+00> : tensor<2x2x1xf32>
// NORM-DAG: dense<-4.000000e+00> : tensor<2xf32>
// NORM: model.conv
// NORM-NEXT: return
func.func @batch_norm(%x: !x) -> !x {
  %w = model.constant dense<3.0> : !w
  %four = model.constant dense<4.0> : !c
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #none} : (!x, !w) -> !x
  %1 = model.batch_norm %0, %four, %four, %four, %four {epsilon = 0.0 : f32} : (!x, !c, !c, !c, !c) -> !x
  return %1 : !x
}

// NORM-LABEL: @second_user
// NORM: model.mul
// CLAMP-LABEL: @second_user
// CLAMP: model.clamp
func.func @second_user(%x: !x) -> (!x, !x) {
  %w = model.constant dense<3.0> : !w
  %scale = model.constant dense<4.0> : tensor<2x1xf32>
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #none} : (!x, !w) -> !x
  %1 = model.mul %0, %scale : (!x, tensor<2x1xf32>) -> !x
  %2 = model.clamp %0 {min = 0.0 : f32} : (!x) -> !x
  return %1, %2 : !x, !x
}

// LAYOUT-LABEL: @residual
// LAYOUT: model.permute %arg0
// LAYOUT-NOT: model.permute
// LAYOUT-COUNT-2: layout = "channels_last"
// LAYOUT-NOT: model.permute
// LAYOUT: model.clamp
// LAYOUT-NEXT: model.permute
// LAYOUT-NEXT: return
// CLAMP-LABEL: @residual
// CLAMP: model.silu
// CLAMP: model.add {{.*}} {min = 0.0
// CLAMP-NEXT: return
// NATIVE-LABEL: @residual
// NATIVE: model.conv {{.*}}activation = "silu"
// NATIVE-NEXT: model.conv {{.*}} residual({{.*}}min = 0.0
// NATIVE-NEXT: model.permute
func.func @residual(%x: !x) -> !x {
  %w = model.constant dense<3.0> : !w
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #none} : (!x, !w) -> !x
  %1 = model.silu %0 : (!x) -> !x
  %2 = model.conv %1, %w {strides = #one, dilations = #one, pads = #none} : (!x, !w) -> !x
  %3 = model.add %2, %x : (!x, !x) -> !x
  %4 = model.clamp %3 {min = 0.0 : f32} : (!x) -> !x
  return %4 : !x
}

// With one spatial axis, the way back looks like the way there. The add must stay where it is.
// LAYOUT-LABEL: @into_a_transformer
// LAYOUT: %[[Y:.*]] = model.conv
// LAYOUT-NEXT: model.add %[[Y]], %arg1
// LAYOUT-NEXT: return
func.func @into_a_transformer(%x: !x, %tokens: tensor<1x?x2xf32>) -> tensor<1x?x2xf32> {
  %w = model.constant dense<3.0> : !w
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #none} : (!x, !w) -> !x
  %1 = model.permute %0 {perm = array<i64: 0, 2, 1>} : (!x) -> tensor<1x?x2xf32>
  %2 = model.add %1, %tokens : (tensor<1x?x2xf32>, tensor<1x?x2xf32>) -> tensor<1x?x2xf32>
  return %2 : tensor<1x?x2xf32>
}

// LAYOUT-LABEL: @shuffle
// LAYOUT: model.max_pool
// LAYOUT-NOT: model.permute
// LAYOUT: model.permute {{.*}} -> tensor<1x4x3x2xf32>
func.func @shuffle(%x: tensor<1x6x4xf32>) -> tensor<1x6x4xf32> {
  %cut = model.constant_shape [1, 2, 3, 4] : !model.shape<4>
  %whole = model.constant_shape [1, 6, 4] : !model.shape<3>
  %0 = model.max_pool %x {kernel = #one, strides = #one, dilations = #one, pads = #none} : (tensor<1x6x4xf32>) -> tensor<1x6x4xf32>
  %1 = model.reshape %0, %cut : (tensor<1x6x4xf32>, !model.shape<4>) -> tensor<1x2x3x4xf32>
  %2 = model.permute %1 {perm = array<i64: 0, 2, 1, 3>} : (tensor<1x2x3x4xf32>) -> tensor<1x3x2x4xf32>
  %3 = model.reshape %2, %whole : (tensor<1x3x2x4xf32>, !model.shape<3>) -> tensor<1x6x4xf32>
  return %3 : tensor<1x6x4xf32>
}

// LAYOUT-LABEL: @across_pixels
// LAYOUT: model.max_pool
// LAYOUT-NEXT: model.permute {{.*}} -> tensor<1x6x4xf32>
func.func @across_pixels(%x: tensor<1x6x4xf32>) -> tensor<1x6x4xf32> {
  %cut = model.constant_shape [1, 4, 3, 2] : !model.shape<4>
  %whole = model.constant_shape [1, 6, 4] : !model.shape<3>
  %0 = model.max_pool %x {kernel = #one, strides = #one, dilations = #one, pads = #none} : (tensor<1x6x4xf32>) -> tensor<1x6x4xf32>
  %1 = model.reshape %0, %cut : (tensor<1x6x4xf32>, !model.shape<4>) -> tensor<1x4x3x2xf32>
  %2 = model.permute %1 {perm = array<i64: 0, 2, 1, 3>} : (tensor<1x4x3x2xf32>) -> tensor<1x3x4x2xf32>
  %3 = model.reshape %2, %whole : (tensor<1x3x4x2xf32>, !model.shape<3>) -> tensor<1x6x4xf32>
  return %3 : tensor<1x6x4xf32>
}
