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

!pairs = tensor<1x2x3x2x2xf32>
!column = tensor<1x2x3x2x1xf32>
!angles = tensor<3x2xf32>

// CHECK-LABEL: @pairs
// CHECK: model.rotary_embedding {{.*}} {heads = 2 : i64, interleaved = true}
// CHECK-NOT: model.rotary_embedding
// CHECK: model.sub
func.func @pairs(%x: !pairs, %cos: !angles, %sin: !angles) -> (!pairs, !pairs) {
  %zero = model.constant dense<0> : tensor<i64>
  %one = model.constant dense<1> : tensor<i64>
  %a = model.gather %x, %zero {axis = 4} : (!pairs, tensor<i64>) -> !half
  %b = model.gather %x, %one {axis = 4} : (!pairs, tensor<i64>) -> !half
  %ac = model.mul %a, %cos : (!half, !angles) -> !half
  %as = model.mul %sin, %a : (!angles, !half) -> !half
  %bc = model.mul %b, %cos : (!half, !angles) -> !half
  %bs = model.mul %b, %sin : (!half, !angles) -> !half
  %real = model.sub %ac, %bs : !half
  %imaginary = model.add %bc, %as : !half
  %0 = model.unsqueeze %real {axes = array<i64: 4>} : (!half) -> !column
  %1 = model.unsqueeze %imaginary {axes = array<i64: 4>} : (!half) -> !column
  %rotated = model.concat %0, %1 {axis = 4} : (!column, !column) -> !pairs
  %negated = model.sub %bs, %ac : !half
  %2 = model.unsqueeze %negated {axes = array<i64: 4>} : (!half) -> !column
  %mirrored = model.concat %2, %1 {axis = 4} : (!column, !column) -> !pairs
  return %rotated, %mirrored : !pairs, !pairs
}
