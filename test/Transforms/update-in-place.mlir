// RUN: model-opt --update-in-place %s | FileCheck %s

!cache = tensor<8x4xf32>
!state = !model.state<!cache>
model.global @cache : !cache
model.global @other : !cache

// CHECK-LABEL: @put_back
// CHECK-NOT: model.read
// CHECK: model.update
// CHECK-NEXT: return
func.func @put_back(%at: tensor<1xi64>, %row: tensor<1x4xf32>) {
  %state = model.get_global @cache : !state
  %old = model.read %state : (!state) -> !cache
  %new = model.put %old, %at, %row {axis = 0} : (!cache, tensor<1xi64>, tensor<1x4xf32>) -> !cache
  model.write %state, %new : !state, !cache
  return
}

// CHECK-LABEL: @both_versions_are_used
// CHECK: %[[OLD:.*]] = model.read
// CHECK-NEXT: model.update
// CHECK-NEXT: %[[NEW:.*]] = model.read
// CHECK-NEXT: return %[[OLD]], %[[NEW]]
func.func @both_versions_are_used(%at: tensor<1xi64>, %row: tensor<1x4xf32>) -> (!cache, !cache) {
  %state = model.get_global @cache : !state
  %old = model.read %state : (!state) -> !cache
  %new = model.put %old, %at, %row {axis = 0} : (!cache, tensor<1xi64>, tensor<1x4xf32>) -> !cache
  model.write %state, %new : !state, !cache
  return %old, %new : !cache, !cache
}

// CHECK-LABEL: @into_another_state
// CHECK-NOT: model.update
// CHECK: model.write
func.func @into_another_state(%at: tensor<1xi64>, %row: tensor<1x4xf32>) {
  %state = model.get_global @cache : !state
  %other = model.get_global @other : !state
  %old = model.read %state : (!state) -> !cache
  %new = model.put %old, %at, %row {axis = 0} : (!cache, tensor<1xi64>, tensor<1x4xf32>) -> !cache
  model.write %other, %new : !state, !cache
  return
}

// CHECK-LABEL: @read_in_between
// CHECK-NOT: model.update
// CHECK: model.write
func.func @read_in_between(%at: tensor<1xi64>, %row: tensor<1x4xf32>) -> !cache {
  %state = model.get_global @cache : !state
  %old = model.read %state : (!state) -> !cache
  %new = model.put %old, %at, %row {axis = 0} : (!cache, tensor<1xi64>, tensor<1x4xf32>) -> !cache
  %still = model.read %state : (!state) -> !cache
  model.write %state, %new : !state, !cache
  return %still : !cache
}
