// RUN: model-opt %s --partition-vulkan=prepare=false | FileCheck %s

!x = tensor<2x4xf32>
!state = !model.state<!x>

// An assertion between two effects on a state does not split their region.
// CHECK-LABEL: @on_the_device
// CHECK: model.delegate "vulkan"
// CHECK: model.get_global @total
// CHECK-NEXT: model.read {{.*}} #model.vulkan<buffer>
// CHECK-NEXT: model.softmax
// CHECK-NEXT: model.write
// CHECK-NOT: model.delegate
model.global @total : !x
func.func @on_the_device(%holds: tensor<i1>) {
  %s = model.get_global @total : !state
  %0 = model.read %s : (!state) -> !x
  %1 = model.softmax %0 {axis = 1} : (!x) -> !x
  model.assert %holds {message = "no"} : tensor<i1>
  model.write %s, %1 : !state, !x
  return
}

// CHECK-LABEL: @made_and_used_on_the_cpu
// CHECK: model.read {{.*}} "vulkan: its state is made and used on the CPU"
// CHECK-NOT: model.delegate
model.global @angles : !x
func.func @made_and_used_on_the_cpu() {
  %s = model.get_global @angles : !state
  %0 = model.read %s : (!state) -> !x
  %1 = model.atan %0 : (!x) -> !x
  model.write %s, %1 : !state, !x
  return
}

// One method's branch keeps the state on the CPU for the other too.
// CHECK-LABEL: @in_a_branch
// CHECK: model.write {{.*}} "vulkan: its state is used in a loop, a branch or a function that is called"
// CHECK-LABEL: @beside_a_branch
// CHECK: model.read {{.*}} "vulkan: its state is used in a loop
// CHECK-NEXT: model.delegate "vulkan"
model.global @shared : !x
func.func @in_a_branch(%c: tensor<i1>, %x: !x) -> !x {
  %s = model.get_global @shared : !state
  %0 = model.if %c : (tensor<i1>) -> !x {
    model.write %s, %x : !state, !x
    model.yield %x : !x
  } else {
    model.yield %x : !x
  }
  return %0 : !x
}
func.func @beside_a_branch() -> !x {
  %s = model.get_global @shared : !state
  %0 = model.read %s : (!state) -> !x
  %1 = model.softmax %0 {axis = 1} : (!x) -> !x
  return %1 : !x
}

// The write could go, but the attention that reads it cannot.
// CHECK-LABEL: @users_stay_together
// CHECK-NOT: model.cached_attention {{.*}}#model.vulkan
// CHECK: model.write {{.*}} "vulkan: another operator keeps its state on the CPU"
// CHECK: model.cached_attention {{.*}} "vulkan: the width of a head
!wide = tensor<1x1x2x600xf32>
model.global @keys : !wide
func.func @users_stay_together(%q: tensor<1x1x600xf32>, %k: !wide) -> tensor<1x1x600xf32> {
  %s = model.get_global @keys : !model.state<!wide>
  %0 = model.softmax %k {axis = 3} : (!wide) -> !wide
  model.write %s, %0 : !model.state<!wide>, !wide
  %1 = model.cached_attention %q, %s, %s {heads = 1, kv_heads = 1, scale = 1.0}
      : (tensor<1x1x600xf32>, !model.state<!wide>, !model.state<!wide>) -> tensor<1x1x600xf32>
  return %1 : tensor<1x1x600xf32>
}
