// The translator writes only what is legal, and lists all the rest in one error.
// RUN: not model-translate --emit-pte %s -o %t.pte 2>&1 | FileCheck %s

// CHECK: error: {{.*}}ExecuTorch cannot run this model:
// CHECK-NEXT: dimension 'rows' of input 'x' has no upper bound; pass --dim rows=MIN:MAX, or --dim rows=N
// CHECK-NEXT: func.func: ExecuTorch's kernels do not know u32
// CHECK-NEXT: func.func: a tensor is too large at the bounds of its sizes
// CHECK-NEXT: model.add: a delegate can own only the constants that it packs
// CHECK-NEXT: model.custom: ExecuTorch has no kernel 'acme.Blur'
// CHECK-NEXT: model.custom: aten::_softmax.out does not take i32
// CHECK-NEXT: model.custom: the arguments or the results do not fit aten::add.out
// CHECK-NEXT: model.delegate: a .pte cannot hold a vulkan region; pass --backends=xnnpack
// CHECK-NEXT: model.silu: ExecuTorch's XNNPACK does not take it: the back end has no such operator
// CHECK-NEXT: model.tanh: it is not legalised; run --model-pipeline=pte first
// CHECK-NOT: error
func.func @forward(%free: tensor<?xf32> {model.name = "x", model.dims = [#model.dim<"rows">]},
                   %huge: tensor<?xf32> {model.dims = [#model.dim<"n" max 5000000000>]},
                   %wide: tensor<2xui32>, %n: tensor<2xi32>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = model.delegate "vulkan"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%in: tensor<2xf32>):
    %out = model.neg %in : (tensor<2xf32>) -> tensor<2xf32>
    model.yield %out : tensor<2xf32>
  }
  %1 = model.delegate "xnnpack"(%0) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%in: tensor<2xf32>):
    %one = model.constant dense<1.0> : tensor<2xf32>
    %sum = model.add %in, %one : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %out = model.silu %sum : (tensor<2xf32>) -> tensor<2xf32>
    model.yield %out : tensor<2xf32>
  }
  %2 = model.custom "acme.Blur"(%1) {} : (tensor<2xf32>) -> tensor<2xf32>
  %3 = model.custom "aten::add.out"(%2) {args = [#model.operand<0>, #model.operand<1>, 1]} : (tensor<2xf32>) -> tensor<2xf32>
  %4 = model.custom "aten::_softmax.out"(%n) {args = [#model.operand<0>, 0, false]} : (tensor<2xi32>) -> tensor<2xi32>
  %5 = model.tanh %3 : (tensor<2xf32>) -> tensor<2xf32>
  return %5 : tensor<2xf32>
}
