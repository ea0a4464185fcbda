// RUN: model-opt %s --fuse-separable | FileCheck %s

!thin = tensor<1x64x64x8xf32>
!wide = tensor<1x64x64x48xf32>
!expand = tensor<48x1x1x8xf32>
!window = tensor<48x3x3x1xf32>
!project = tensor<8x1x1x48xf32>
#one = array<i64: 1, 1>
#none = array<i64: 0, 0, 0, 0>
#same = array<i64: 1, 1, 1, 1>

// CHECK-LABEL: @inverted_block
// CHECK-NOT: model.conv
// CHECK: model.separable_conv %arg0, %{{.*}} residual(%arg0) expand(%{{[0-9]+}}) project(%{{[0-9]+}})
// CHECK-SAME: expand_activation = "silu"
// CHECK-SAME: max = 6.0
// CHECK-NEXT: return
func.func @inverted_block(%x: !thin) -> !thin {
  %e = model.constant dense<0.1> : !expand
  %w = model.constant dense<0.2> : !window
  %p = model.constant dense<0.3> : !project
  %0 = model.conv %x, %e {strides = #one, dilations = #one, pads = #none, layout = "channels_last", activation = "silu"} : (!thin, !expand) -> !wide
  %1 = model.conv %0, %w {strides = #one, dilations = #one, pads = #same, layout = "channels_last", groups = 48, max = 6.0 : f32} : (!wide, !window) -> !wide
  %2 = model.conv %1, %p residual(%x) {strides = #one, dilations = #one, pads = #none, layout = "channels_last"} : (!wide, !project, !thin) -> !thin
  return %2 : !thin
}

// A gate reads the whole of the depthwise result, so only the expansion joins it.
// CHECK-LABEL: @second_user
// CHECK: model.separable_conv %arg0, %{{[^ ]*}} expand(%{{[^ ]*}}) {
// CHECK-NEXT: model.conv
func.func @second_user(%x: !thin) -> (!thin, !wide) {
  %e = model.constant dense<0.1> : !expand
  %w = model.constant dense<0.2> : !window
  %p = model.constant dense<0.3> : !project
  %0 = model.conv %x, %e {strides = #one, dilations = #one, pads = #none, layout = "channels_last"} : (!thin, !expand) -> !wide
  %1 = model.conv %0, %w {strides = #one, dilations = #one, pads = #same, layout = "channels_last", groups = 48} : (!wide, !window) -> !wide
  %2 = model.conv %1, %p {strides = #one, dilations = #one, pads = #none, layout = "channels_last"} : (!wide, !project) -> !thin
  return %2, %1 : !thin, !wide
}

// CHECK-LABEL: @small_image
// CHECK-NOT: model.separable_conv
func.func @small_image(%x: tensor<1x4x4x48xf32>) -> tensor<1x4x4x8xf32> {
  %w = model.constant dense<0.2> : !window
  %p = model.constant dense<0.3> : !project
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #same, layout = "channels_last", groups = 48} : (tensor<1x4x4x48xf32>, !window) -> tensor<1x4x4x48xf32>
  %1 = model.conv %0, %p {strides = #one, dilations = #one, pads = #none, layout = "channels_last"} : (tensor<1x4x4x48xf32>, !project) -> tensor<1x4x4x8xf32>
  return %1 : tensor<1x4x4x8xf32>
}

// CHECK-LABEL: @strided_projection
// CHECK-NOT: model.separable_conv
func.func @strided_projection(%x: !wide) -> tensor<1x32x32x8xf32> {
  %w = model.constant dense<0.2> : !window
  %p = model.constant dense<0.3> : !project
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #same, layout = "channels_last", groups = 48} : (!wide, !window) -> !wide
  %1 = model.conv %0, %p {strides = array<i64: 2, 2>, dilations = #one, pads = #none, layout = "channels_last"} : (!wide, !project) -> tensor<1x32x32x8xf32>
  return %1 : tensor<1x32x32x8xf32>
}

// CHECK-LABEL: @weight_is_an_input
// CHECK-NOT: model.separable_conv
func.func @weight_is_an_input(%x: !wide, %p: !project) -> !thin {
  %w = model.constant dense<0.2> : !window
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #same, layout = "channels_last", groups = 48} : (!wide, !window) -> !wide
  %1 = model.conv %0, %p {strides = #one, dilations = #one, pads = #none, layout = "channels_last"} : (!wide, !project) -> !thin
  return %1 : !thin
}

// CHECK-LABEL: @large_weight
// CHECK-NOT: model.separable_conv
func.func @large_weight(%x: tensor<1x7x7x48xf32>) -> tensor<1x7x7x2048xf32> {
  %w = model.constant dense<0.2> : !window
  %p = model.constant dense<0.3> : tensor<2048x1x1x48xf32>
  %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #same, layout = "channels_last", groups = 48} : (tensor<1x7x7x48xf32>, !window) -> tensor<1x7x7x48xf32>
  %1 = model.conv %0, %p {strides = #one, dilations = #one, pads = #none, layout = "channels_last"} : (tensor<1x7x7x48xf32>, tensor<2048x1x1x48xf32>) -> tensor<1x7x7x2048xf32>
  return %1 : tensor<1x7x7x2048xf32>
}
