// RUN: model-opt %s --fold-constants --fuse-quantized | FileCheck %s

!x = tensor<2x8xf32>
!bytes = tensor<2x8xui8>
!w = tensor<8x8xf32>
!stored = tensor<8x8xi8>
!scale = tensor<8x1xf32>

// CHECK-LABEL: @dynamic
// CHECK: model.quantized_linear %arg0, {{.*}}min = 0.0{{.*}} (tensor<2x8xf32>, tensor<8x8xi8>,
// CHECK-NEXT: return
func.func @dynamic(%x: !x) -> !x {
  %stored = model.constant dense<3> : !stored
  %scale = model.constant dense<0.5> : !scale
  %w = model.dequantize_weight %stored, %scale {features = 8} : (!stored, !scale) -> !w
  %0 = model.fake_quantize %x : (!x) -> !x
  %1 = model.linear %0, %w {weight_layout = "out_in", min = 0.0 : f32} : (!x, !w) -> !x
  return %1 : !x
}

// CHECK-LABEL: @weight_only
// CHECK: model.quantized_linear %arg0, {{.*}}rounding = "none"
func.func @weight_only(%x: !x) -> !x {
  %stored = model.constant dense<3> : !stored
  %scale = model.constant dense<0.5> : !scale
  %w = model.dequantize_weight %stored, %scale {features = 8} : (!stored, !scale) -> !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  return %0 : !x
}

// CHECK-LABEL: @static
// CHECK: model.quantized_linear %arg0,
// CHECK-SAME: input_type = !quant.uniform<u8:f32, 1.250000e-01:100>
// CHECK-SAME: result_type = !quant.uniform<u8:f32, 5.000000e-01:3>
// CHECK-NEXT: return
func.func @static(%x: !bytes) -> !bytes {
  %stored = model.constant dense<3> : !stored
  %scale = model.constant dense<0.5> : !scale
  %w = model.dequantize_weight %stored, %scale {features = 8} : (!stored, !scale) -> !w
  %0 = model.dequantize %x {input_type = !quant.uniform<u8:f32, 0.125:100>} : (!bytes) -> !x
  %1 = model.linear %0, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %2 = model.quantize %1 {result_type = !quant.uniform<u8:f32, 0.5:3>} : (!x) -> !bytes
  return %2 : !bytes
}

// CHECK-LABEL: @floats_are_read_too
// CHECK: %[[Y:.*]] = model.quantized_linear {{.*}} -> tensor<2x8xf32>
// CHECK-NEXT: model.quantize %[[Y]]
func.func @floats_are_read_too(%x: !x) -> (!x, !bytes) {
  %stored = model.constant dense<3> : !stored
  %scale = model.constant dense<0.5> : !scale
  %w = model.dequantize_weight %stored, %scale {features = 8} : (!stored, !scale) -> !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %1 = model.quantize %0 {result_type = !quant.uniform<u8:f32, 0.5:3>} : (!x) -> !bytes
  return %0, %1 : !x, !bytes
}

// No operator takes this weight, and it is still not folded.
// CHECK-LABEL: @weight_stays_integers
// CHECK: %[[W:.*]] = model.dequantize_weight {{.*}} (tensor<8x8xi8>,
// CHECK-NEXT: model.add %arg0, %[[W]]
func.func @weight_stays_integers(%x: !w) -> !w {
  %stored = model.constant dense<3> : !stored
  %scale = model.constant dense<0.5> : !scale
  %w = model.dequantize_weight %stored, %scale {features = 8} : (!stored, !scale) -> !w
  %0 = model.add %x, %w : (!w, !w) -> !w
  return %0 : !w
}

// CHECK-LABEL: @same_type_cancels
// CHECK-NEXT: return %arg0
func.func @same_type_cancels(%x: !bytes) -> !bytes {
  %0 = model.dequantize %x {input_type = !quant.uniform<u8:f32, 0.125:100>} : (!bytes) -> !x
  %1 = model.quantize %0 {result_type = !quant.uniform<u8:f32, 0.125:100>} : (!x) -> !bytes
  return %1 : !bytes
}

// CHECK-LABEL: @rounding_does_not_cancel
// CHECK-NEXT: model.quantize
// CHECK-NEXT: model.dequantize
func.func @rounding_does_not_cancel(%x: !x) -> !x {
  %0 = model.quantize %x {result_type = !quant.uniform<u8:f32, 0.125:100>} : (!x) -> !bytes
  %1 = model.dequantize %0 {input_type = !quant.uniform<u8:f32, 0.125:100>} : (!bytes) -> !x
  return %1 : !x
}

// CHECK-LABEL: @function_of_one_byte
// CHECK-NEXT: %[[T:.*]] = model.constant {{.*}} : tensor<256xui8>
// CHECK-NEXT: model.lookup %arg0, %[[T]]
// CHECK-NEXT: return
func.func @function_of_one_byte(%x: !bytes) -> !bytes {
  %0 = model.dequantize %x {input_type = !quant.uniform<u8:f32, 0.125:100>} : (!bytes) -> !x
  %1 = model.sigmoid %0 : (!x) -> !x
  %2 = model.mul %0, %1 : (!x, !x) -> !x
  %3 = model.quantize %2 {result_type = !quant.uniform<u8:f32, 0.5:3>} : (!x) -> !bytes
  return %3 : !bytes
}

// CHECK-LABEL: @two_tensors_of_bytes
// CHECK-NEXT: model.quantized_add %arg0, %arg1
// CHECK-NEXT: return
func.func @two_tensors_of_bytes(%a: !bytes, %b: !bytes) -> !bytes {
  %0 = model.dequantize %a {input_type = !quant.uniform<u8:f32, 0.125:100>} : (!bytes) -> !x
  %1 = model.dequantize %b {input_type = !quant.uniform<u8:f32, 0.5:3>} : (!bytes) -> !x
  %2 = model.add %0, %1 : (!x, !x) -> !x
  %3 = model.quantize %2 {result_type = !quant.uniform<u8:f32, 0.5:3>} : (!x) -> !bytes
  return %3 : !bytes
}

// CHECK-LABEL: @one_operand_is_floats
// CHECK-NEXT: model.dequantize
// CHECK-NEXT: model.add
// CHECK-NEXT: model.quantize
func.func @one_operand_is_floats(%a: !bytes, %b: !x) -> !bytes {
  %0 = model.dequantize %a {input_type = !quant.uniform<u8:f32, 0.125:100>} : (!bytes) -> !x
  %1 = model.add %0, %b : (!x, !x) -> !x
  %2 = model.quantize %1 {result_type = !quant.uniform<u8:f32, 0.5:3>} : (!x) -> !bytes
  return %2 : !bytes
}
