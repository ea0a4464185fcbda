// RUN: model-opt %s --fuse-transformers | FileCheck %s

!x = tensor<1x2x3x4xf32>
!half = tensor<1x2x3x2xf32>
!table = tensor<3x4xf32>
!i = !model.shape<1>

// CHECK-LABEL: @rotary
// CHECK: model.rotary_embedding {{.*}} {heads = 2
// CHECK-NOT: model.rotary_embedding
// CHECK: model.add
func.func @rotary(%x: !x, %cos: !table, %sin: !table) -> (!x, !x) {
  %zero = model.constant_shape [0] : !i
  %one = model.constant_shape [1] : !i
  %two = model.constant_shape [2] : !i
  %four = model.constant_shape [4] : !i
  %first = model.slice %x, %zero, %two, %one {axes = array<i64: 3>} : (!x, !i, !i, !i) -> !half
  %second = model.slice %x, %two, %four, %one {axes = array<i64: 3>} : (!x, !i, !i, !i) -> !half
  %negated = model.neg %second : (!half) -> !half
  %straight = model.mul %x, %cos : (!x, !table) -> !x
  %turned = model.concat %negated, %first {axis = 3} : (!half, !half) -> !x
  %0 = model.mul %turned, %sin : (!x, !table) -> !x
  %1 = model.add %straight, %0 : (!x, !x) -> !x
  %only_swapped = model.concat %second, %first {axis = 3} : (!half, !half) -> !x
  %2 = model.mul %only_swapped, %sin : (!x, !table) -> !x
  %3 = model.add %straight, %2 : (!x, !x) -> !x
  return %1, %3 : !x, !x
}
