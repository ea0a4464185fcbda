// RUN: model-opt %s --fuse-quantized | FileCheck %s

!x = tensor<2x2x2xf32>
!bytes = tensor<2x2x2xui8>
!one = !quant.uniform<u8:f32, 0.125:100>
!other = !quant.uniform<u8:f32, 0.5:3>

// CHECK-LABEL: @dequantize_sinks
// CHECK-NEXT: model.permute %arg0
// CHECK-NEXT: model.dequantize
func.func @dequantize_sinks(%b: !bytes) -> !x {
  %0 = model.dequantize %b {input_type = !one} : (!bytes) -> !x
  %1 = model.permute %0 {perm = array<i64: 0, 2, 1>} : (!x) -> !x
  return %1 : !x
}

// Other rows would give other ranges.
// CHECK-LABEL: @rounding_by_rows_stays
// CHECK-NEXT: model.fake_quantize %arg0
// CHECK-NEXT: model.permute
func.func @rounding_by_rows_stays(%x: !x) -> !x {
  %0 = model.fake_quantize %x : (!x) -> !x
  %1 = model.permute %0 {perm = array<i64: 0, 2, 1>} : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @quantize_rises
// CHECK-NEXT: model.quantize %arg0
// CHECK-NEXT: model.permute
// CHECK-NEXT: %[[READ_TWICE:.*]] = model.permute %arg1
// CHECK-NEXT: model.quantize %[[READ_TWICE]]
func.func @quantize_rises(%x: !x, %y: !x) -> (!bytes, !bytes, !x) {
  %0 = model.permute %x {perm = array<i64: 0, 2, 1>} : (!x) -> !x
  %1 = model.quantize %0 {result_type = !one} : (!x) -> !bytes
  %2 = model.permute %y {perm = array<i64: 0, 2, 1>} : (!x) -> !x
  %3 = model.quantize %2 {result_type = !one} : (!x) -> !bytes
  return %1, %3, %2 : !bytes, !bytes, !x
}

// CHECK-LABEL: @concat
// CHECK-NEXT: model.concat %arg0, %arg0
// CHECK-NEXT: %[[READ_TWICE:.*]] = model.concat %arg1, %arg1
// CHECK-NEXT: model.quantize %[[READ_TWICE]]
func.func @concat(%b: !bytes, %y: !x) -> (tensor<4x2x2xui8>, tensor<4x2x2xui8>, tensor<4x2x2xf32>) {
  %0 = model.dequantize %b {input_type = !one} : (!bytes) -> !x
  %1 = model.concat %0, %0 {axis = 0} : (!x, !x) -> tensor<4x2x2xf32>
  %2 = model.quantize %1 {result_type = !one} : (tensor<4x2x2xf32>) -> tensor<4x2x2xui8>
  %3 = model.concat %y, %y {axis = 0} : (!x, !x) -> tensor<4x2x2xf32>
  %4 = model.quantize %3 {result_type = !one} : (tensor<4x2x2xf32>) -> tensor<4x2x2xui8>
  return %2, %4, %3 : tensor<4x2x2xui8>, tensor<4x2x2xui8>, tensor<4x2x2xf32>
}

// CHECK-LABEL: @pooling
// CHECK: model.quantized_max_pool %arg0
// CHECK: model.max_pool
// CHECK: model.quantized_avg_pool %arg0
// CHECK: model.avg_pool
func.func @pooling(%b: !bytes) -> (!x, !x, !bytes, !bytes) {
  %x = model.dequantize %b {input_type = !one} : (!bytes) -> !x
  %0 = model.max_pool %x {layout = "channels_last", kernel = array<i64: 1>, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!x) -> !x
  %1 = model.max_pool %x {kernel = array<i64: 1>, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!x) -> !x
  %2 = model.avg_pool %x {layout = "channels_last", kernel = array<i64: 1>, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!x) -> !x
  %3 = model.quantize %2 {result_type = !other} : (!x) -> !bytes
  %4 = model.avg_pool %x {kernel = array<i64: 1>, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!x) -> !x
  %5 = model.quantize %4 {result_type = !other} : (!x) -> !bytes
  return %0, %1, %3, %5 : !x, !x, !bytes, !bytes
}

// CHECK-LABEL: @mean
// CHECK: model.quantized_mean %arg0 {first = 1 : i64, {{.*}} last = 3
// CHECK: model.reduce_mean
func.func @mean(%b: !bytes) -> (tensor<2xui8>, tensor<2xui8>) {
  %x = model.dequantize %b {input_type = !one} : (!bytes) -> !x
  %0 = model.reduce_mean %x {axes = array<i64: 1, 2>} : (!x) -> tensor<2xf32>
  %1 = model.quantize %0 {result_type = !other} : (tensor<2xf32>) -> tensor<2xui8>
  %2 = model.reduce_mean %x {axes = array<i64: 0, 2>} : (!x) -> tensor<2xf32>
  %3 = model.quantize %2 {result_type = !other} : (tensor<2xf32>) -> tensor<2xui8>
  return %1, %3 : tensor<2xui8>, tensor<2xui8>
}

// CHECK-LABEL: @product
// CHECK: model.quantized_mul %arg0, %arg1
// CHECK-NEXT: model.sub
func.func @product(%a: !bytes, %b: !bytes) -> (!bytes, !bytes) {
  %x = model.dequantize %a {input_type = !one} : (!bytes) -> !x
  %y = model.dequantize %b {input_type = !other} : (!bytes) -> !x
  %0 = model.mul %x, %y : (!x, !x) -> !x
  %1 = model.quantize %0 {result_type = !other} : (!x) -> !bytes
  %2 = model.sub %x, %y : (!x, !x) -> !x
  %3 = model.quantize %2 {result_type = !other} : (!x) -> !bytes
  return %1, %3 : !bytes, !bytes
}
