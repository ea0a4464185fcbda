// RUN: model-opt %s --nest-concats | FileCheck %s

!one = !model.shape<1>
!four = tensor<?x4xf32>
!eight = tensor<?x8xf32>
!twelve = tensor<?x12xf32>

// CHECK-LABEL: @halves
// CHECK-NEXT: model.concat %arg1, %arg0 {
func.func @halves(%x: !eight, %y: !four) -> !twelve {
  %c0 = model.constant_shape [0] : !one
  %c1 = model.constant_shape [1] : !one
  %c4 = model.constant_shape [4] : !one
  %c8 = model.constant_shape [8] : !one
  %a = model.slice %x, %c0, %c4, %c1 {axes = array<i64: 1>} : (!eight, !one, !one, !one) -> tensor<?x4xf32>
  %b = model.slice %x, %c4, %c8, %c1 {axes = array<i64: 1>} : (!eight, !one, !one, !one) -> tensor<?x4xf32>
  %0 = model.concat %y, %a, %b {axis = 1} : (!four, !four, !four) -> !twelve
  return %0 : !twelve
}

// CHECK-LABEL: @swapped_halves
// CHECK-COUNT-2: model.slice
// CHECK-NEXT: model.concat
func.func @swapped_halves(%x: !eight) -> !eight {
  %c0 = model.constant_shape [0] : !one
  %c1 = model.constant_shape [1] : !one
  %c4 = model.constant_shape [4] : !one
  %c8 = model.constant_shape [8] : !one
  %a = model.slice %x, %c0, %c4, %c1 {axes = array<i64: 1>} : (!eight, !one, !one, !one) -> tensor<?x4xf32>
  %b = model.slice %x, %c4, %c8, %c1 {axes = array<i64: 1>} : (!eight, !one, !one, !one) -> tensor<?x4xf32>
  %0 = model.concat %b, %a {axis = 1} : (!four, !four) -> !eight
  return %0 : !eight
}

// CHECK-LABEL: @prefixes
// CHECK-NEXT: %[[TWO:.*]] = model.concat %arg0, %arg1 {
// CHECK-NEXT: %[[THREE:.*]] = model.concat %[[TWO]], %arg2 {
// CHECK-NEXT: model.concat %[[THREE]], %arg0 {
func.func @prefixes(%a: !four, %b: !four, %c: !four) -> (!eight, !twelve, tensor<?x16xf32>) {
  %0 = model.concat %a, %b {axis = 1} : (!four, !four) -> !eight
  %1 = model.concat %a, %b, %c {axis = 1} : (!four, !four, !four) -> !twelve
  %2 = model.concat %a, %b, %c, %a {axis = 1} : (!four, !four, !four, !four) -> tensor<?x16xf32>
  return %0, %1, %2 : !eight, !twelve, tensor<?x16xf32>
}

// CHECK-LABEL: @later_or_along_another_axis
// CHECK: model.concat %arg0, %arg1, %arg2 {
func.func @later_or_along_another_axis(%a: !four, %b: !four, %c: !four) -> (!four, !twelve, !eight) {
  %0 = model.concat %a, %b {axis = 0} : (!four, !four) -> !four
  %1 = model.concat %a, %b, %c {axis = 1} : (!four, !four, !four) -> !twelve
  %2 = model.concat %a, %b {axis = 1} : (!four, !four) -> !eight
  return %0, %1, %2 : !four, !twelve, !eight
}
