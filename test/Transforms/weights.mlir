// RUN: model-opt %s --narrow-weights | FileCheck %s --check-prefix=NARROW
// RUN: model-opt %s --split-shared-bias | FileCheck %s --check-prefix=BIAS
// RUN: model-opt %s --legalize-types | FileCheck %s --check-prefix=WIDE
// RUN: model-opt %s --legalize-types=keep-weights | FileCheck %s --check-prefix=KEEP

!x = tensor<1x32xf32>
!w = tensor<32x32xf32>
!b = tensor<32xf32>
!h = tensor<1x32xf16>

// NARROW-LABEL: @exact_in_16_bits
// NARROW: tensor<32x32xbf16>
// NARROW: dense<1.000000e-01> : tensor<32x32xf32>
// BIAS-LABEL: @exact_in_16_bits
// BIAS-NOT: model.add
func.func @exact_in_16_bits(%x: !x, %b: !b) -> !x {
  %exact = model.constant dense<0.5> : !w
  %inexact = model.constant dense<0.1> : !w
  %0 = model.linear %x, %exact, %b {weight_layout = "out_in"} : (!x, !w, !b) -> !x
  %1 = model.linear %0, %exact, %b {weight_layout = "out_in"} : (!x, !w, !b) -> !x
  %2 = model.linear %1, %inexact {weight_layout = "out_in"} : (!x, !w) -> !x
  return %2 : !x
}

// BIAS-LABEL: @biases_differ
// BIAS: model.add %{{.*}}, %arg1 {min = 0.0
// BIAS: model.add %{{.*}}, %arg2 :
func.func @biases_differ(%x: !x, %a: !b, %b: !b) -> !x {
  %w = model.constant dense<0.3> : !w
  %0 = model.linear %x, %w, %a {weight_layout = "out_in", min = 0.0 : f32} : (!x, !w, !b) -> !x
  %1 = model.linear %0, %w, %b {weight_layout = "out_in"} : (!x, !w, !b) -> !x
  return %1 : !x
}

// WIDE-LABEL: @half
// WIDE: %[[Y:.*]] = model.linear {{.*}} (tensor<1x32xf32>, tensor<32x32xf32>)
// WIDE-NEXT: model.tanh %[[Y]]
// WIDE-NEXT: model.cast {{.*}} -> tensor<1x32xf16>
// KEEP-LABEL: @half
// KEEP: model.linear {{.*}} (tensor<1x32xf32>, tensor<32x32xf16>)
func.func @half(%x: !h) -> !h {
  %w = model.constant dense<0.3> : tensor<32x32xf16>
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!h, tensor<32x32xf16>) -> !h
  %1 = model.tanh %0 : (!h) -> !h
  return %1 : !h
}
