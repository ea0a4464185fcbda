// RUN: echo old > %t.mprog
// RUN: not model-translate --emit-program %s -o %t.mprog 2>&1 | FileCheck %s
// RUN: grep old %t.mprog

!d = tensor<2x2xf64>
!f = tensor<2x2xf32>

// CHECK: error: {{.*}}the runtime cannot run this model:
// CHECK-DAG: model.layer_norm: its kernel does not take f64 as operand 0, at norm
// CHECK-DAG: model.constant: its data was elided
// CHECK-DAG: model.tan: xnnpack does not take it
func.func @main(%x: !d) -> (!d, !f) {
  %0 = model.layer_norm %x {epsilon = 0.1 : f32} : (!d) -> !d loc("norm")
  %w = model.constant dense_resource<__elided__> : !f
  %1 = model.delegate "xnnpack"(%w) : (!f) -> !f {
  ^bb0(%a: !f):
    %2 = model.tan %a : (!f) -> !f
    model.yield %2 : !f
  }
  return %0, %1 : !d, !f
}
