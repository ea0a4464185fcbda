// RUN: model-opt %s --fuse-activations | FileCheck %s --check-prefixes=CHECK,CLAMP,PLAIN
// RUN: model-opt %s --fuse-activations=native | FileCheck %s --check-prefixes=CHECK,CLAMP,NATIVE
// XNNPACK's table refuses activations and residuals, whatever the options say.
// RUN: model-opt %s --fuse-activations="backend=xnnpack activations residuals" | FileCheck %s --check-prefixes=CHECK,CLAMP,PLAIN
// RUN: model-opt %s --fuse-activations="backend=native clamps=false" | FileCheck %s --check-prefixes=CHECK,BARE,PLAIN
// RUN: not model-opt %s --fuse-activations=backend=acme 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: there is no back end 'acme'; give a list of native, xnnpack, vulkan, or none

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>

// The back end has no use for the second linear, whose weight is no constant.
// CHECK-LABEL: @clamp
// CLAMP: model.linear %arg0, %{{[0-9]+}} {min = 0.0
// BARE: model.linear %arg0, %{{[0-9]+}} {weight_layout
// BARE-NEXT: model.clamp
// CHECK-NEXT: model.linear %{{[0-9]+}}, %arg1 {min = 0.0
// CHECK-NEXT: return
func.func @clamp(%x: !x, %given: !w) -> !x {
  %w = model.constant dense<0.5> : !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %1 = model.clamp %0 {min = 0.0 : f32} : (!x) -> !x
  %2 = model.linear %1, %given {weight_layout = "out_in"} : (!x, !w) -> !x
  %3 = model.clamp %2 {min = 0.0 : f32} : (!x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @empty_range
// CHECK: model.clamp
func.func @empty_range(%x: !x) -> !x {
  %0 = model.add %x, %x : (!x, !x) -> !x
  %1 = model.clamp %0 {min = 1.0 : f32, max = 0.0 : f32} : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @residual_and_activation
// NATIVE: model.linear %arg0, %{{.*}} residual(%arg0) {activation = "gelu"
// NATIVE-NEXT: return
// PLAIN: model.add
// PLAIN-NEXT: model.gelu
func.func @residual_and_activation(%x: !x) -> !x {
  %w = model.constant dense<0.5> : !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %1 = model.add %x, %0 : (!x, !x) -> !x
  %2 = model.gelu %1 : (!x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @broadcast_and_second_user
// CHECK: model.add
// CHECK: model.gelu
func.func @broadcast_and_second_user(%x: !x, %row: tensor<1x4xf32>) -> (!x, !x) {
  %w = model.constant dense<0.5> : !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %1 = model.add %0, %row : (!x, tensor<1x4xf32>) -> !x
  %2 = model.linear %1, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %3 = model.gelu %2 : (!x) -> !x
  return %2, %3 : !x, !x
}
