// RUN: model-opt %s --allow-unregistered-dialect --partition-xnnpack | FileCheck %s
// RUN: model-opt %s --allow-unregistered-dialect --partition-xnnpack=dynamic-linear | FileCheck %s --check-prefix=DYNAMIC
// RUN: model-opt %s --allow-unregistered-dialect --partition-xnnpack="dynamic-linear shared-only" | FileCheck %s --check-prefix=SHARED
// RUN: model-opt %s --allow-unregistered-dialect --partition-native --partition-xnnpack=remarks 2>&1 | FileCheck %s --check-prefix=BOTH

!x = tensor<?x4xf32>
!w = tensor<4x4xf32>

// BOTH: remark: model.tan is not delegated to xnnpack: the back end has no such operator

// CHECK-LABEL: @owns_its_weight
// CHECK-NEXT: model.delegate "xnnpack"(%arg0)
// CHECK: model.constant
// CHECK: model.linear
// CHECK-NEXT: model.tanh
// DYNAMIC-LABEL: @owns_its_weight
// DYNAMIC-NEXT: %[[W:.*]] = model.constant
// DYNAMIC-NEXT: model.delegate "xnnpack"(%arg0, %[[W]])
// SHARED-LABEL: @owns_its_weight
// SHARED-NEXT: model.delegate "xnnpack"(%arg0)
// BOTH-LABEL: @owns_its_weight
// BOTH-NEXT: model.delegate "native"(%arg0)
func.func @owns_its_weight(%x: !x) -> !x {
  %w = model.constant dense<1.0> : !w
  %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %1 = model.tanh %0 : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @no_cycle
// CHECK: model.delegate
// CHECK: model.tan {{.*}}model.reason = "xnnpack: the back end has no such operator"
// CHECK: model.delegate
// SHARED-LABEL: @no_cycle
// SHARED-NEXT: model.constant
func.func @no_cycle(%x: !x) -> !x {
  %w = model.constant dense<2.0> : !w
  %a = model.linear %x, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  %b = model.tan %a : (!x) -> !x
  %c = model.add %a, %b : (!x, !x) -> !x
  %d = model.linear %c, %w {weight_layout = "out_in"} : (!x, !w) -> !x
  return %d : !x
}

// CHECK-LABEL: @not_worth_a_region
// CHECK-NEXT: model.tanh {{.*}}would hold no operator that the back end speeds up
func.func @not_worth_a_region(%x: !x) -> !x {
  %0 = model.tanh %x : (!x) -> !x
  return %0 : !x
}

// CHECK-LABEL: @dimensions_are_no_output_and_effects_keep_their_order
// CHECK: model.delegate {{.*}} -> tensor<?x4xf32> {
// CHECK: model.compute_shape [d0] of %arg0[0]
// CHECK: "host.first"
// CHECK-NEXT: "host.second"
func.func @dimensions_are_no_output_and_effects_keep_their_order(%x: !x, %w: !w) -> !model.shape<1> {
  %0 = model.matmul %x, %w : (!x, !w) -> !x
  %s = model.compute_shape [d0] of %0[0] : (!x) -> !model.shape<1>
  %1 = model.tanh %0 : (!x) -> !x
  "host.first"(%1) : (!x) -> ()
  "host.second"() : () -> ()
  return %s : !model.shape<1>
}
