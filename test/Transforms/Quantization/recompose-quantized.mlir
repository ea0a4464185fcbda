// RUN: model-opt %s --recompose-quantized | FileCheck %s

!x = tensor<8x8xf32>
!bytes = tensor<8x8xui8>
!stored = tensor<8x8xi8>
!sums = tensor<8x8xi32>

// CHECK-LABEL: @scales_of_columns
// CHECK-NOT: model.integer_matmul
// CHECK-DAG: model.dequantize_weight
// CHECK-DAG: %[[X:.*]] = model.fake_quantize %arg0 {rounding = "per_tensor"}
// CHECK: model.matmul %[[X]],
// CHECK-NEXT: return
func.func @scales_of_columns(%x: !x) -> !x {
  %w = model.constant dense<3> : !stored
  %wzero = model.constant dense<0> : tensor<1x1xi8>
  %wscale = model.constant dense<0.5> : tensor<8xf32>
  %q, %scale, %zero = model.dynamic_quantize %x : (!x) -> (!bytes, tensor<f32>, tensor<ui8>)
  %z = model.unsqueeze %zero {axes = array<i64: 0, 1>} : (tensor<ui8>) -> tensor<1x1xui8>
  %0 = model.integer_matmul %q, %w, %z, %wzero : (!bytes, !stored, tensor<1x1xui8>, tensor<1x1xi8>) -> !sums
  %1 = model.cast %0 : (!sums) -> !x
  %2 = model.mul %scale, %wscale : (tensor<f32>, tensor<8xf32>) -> tensor<8xf32>
  %3 = model.mul %1, %2 : (!x, tensor<8xf32>) -> !x
  return %3 : !x
}

// CHECK-LABEL: @scales_of_rows
// CHECK: model.integer_matmul
func.func @scales_of_rows(%x: !x) -> !x {
  %w = model.constant dense<3> : !stored
  %wzero = model.constant dense<0> : tensor<1x1xi8>
  %wscale = model.constant dense<0.5> : tensor<8x1xf32>
  %q, %scale, %zero = model.dynamic_quantize %x : (!x) -> (!bytes, tensor<f32>, tensor<ui8>)
  %z = model.unsqueeze %zero {axes = array<i64: 0, 1>} : (tensor<ui8>) -> tensor<1x1xui8>
  %0 = model.integer_matmul %q, %w, %z, %wzero : (!bytes, !stored, tensor<1x1xui8>, tensor<1x1xi8>) -> !sums
  %1 = model.cast %0 : (!sums) -> !x
  %2 = model.mul %scale, %wscale : (tensor<f32>, tensor<8x1xf32>) -> tensor<8x1xf32>
  %3 = model.mul %1, %2 : (!x, tensor<8x1xf32>) -> !x
  return %3 : !x
}

// CHECK-LABEL: @another_scale
// CHECK: model.integer_matmul
func.func @another_scale(%x: !x, %other: tensor<f32>) -> !x {
  %w = model.constant dense<3> : !stored
  %wzero = model.constant dense<0> : tensor<1x1xi8>
  %wscale = model.constant dense<0.5> : tensor<8xf32>
  %q, %scale, %zero = model.dynamic_quantize %x : (!x) -> (!bytes, tensor<f32>, tensor<ui8>)
  %z = model.unsqueeze %zero {axes = array<i64: 0, 1>} : (tensor<ui8>) -> tensor<1x1xui8>
  %0 = model.integer_matmul %q, %w, %z, %wzero : (!bytes, !stored, tensor<1x1xui8>, tensor<1x1xi8>) -> !sums
  %1 = model.cast %0 : (!sums) -> !x
  %2 = model.mul %other, %wscale : (tensor<f32>, tensor<8xf32>) -> tensor<8xf32>
  %3 = model.mul %1, %2 : (!x, tensor<8xf32>) -> !x
  return %3 : !x
}

// CHECK-LABEL: @integers_are_added
// CHECK-NOT: model.integer_matmul
// CHECK: %[[Y:.*]] = model.matmul
// CHECK-DAG: %[[C:.*]] = model.cast %arg1
// CHECK: %[[B:.*]] = model.mul %[[C]],
// CHECK: model.add %[[Y]], %[[B]]
func.func @integers_are_added(%x: !x, %bias: tensor<8xi32>) -> !x {
  %w = model.constant dense<3> : !stored
  %wzero = model.constant dense<0> : tensor<1x1xi8>
  %wscale = model.constant dense<0.5> : tensor<8xf32>
  %q, %scale, %zero = model.dynamic_quantize %x : (!x) -> (!bytes, tensor<f32>, tensor<ui8>)
  %z = model.unsqueeze %zero {axes = array<i64: 0, 1>} : (tensor<ui8>) -> tensor<1x1xui8>
  %0 = model.integer_matmul %q, %w, %z, %wzero : (!bytes, !stored, tensor<1x1xui8>, tensor<1x1xi8>) -> !sums
  %1 = model.add %bias, %0 : (tensor<8xi32>, !sums) -> !sums
  %2 = model.cast %1 : (!sums) -> !x
  %3 = model.mul %scale, %wscale : (tensor<f32>, tensor<8xf32>) -> tensor<8xf32>
  %4 = model.mul %2, %3 : (!x, tensor<8xf32>) -> !x
  return %4 : !x
}
