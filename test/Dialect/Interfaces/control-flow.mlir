// MLIR 21's --remove-dead-values leaves a loop's stack half removed, which fails to verify.
// XFAIL: mlir-21
// RUN: model-opt %s --sccp | FileCheck %s
// RUN: model-opt %s --control-flow-sink | FileCheck %s --check-prefix=SINK
// RUN: model-opt %s --remove-dead-values | FileCheck %s --check-prefix=DEAD

!v = tensor<2xf32>

// CHECK-LABEL: @branches
// CHECK: %[[TWO:.*]] = model.constant dense<2.0
// CHECK: %[[CHOSEN:.*]]:2 = model.if
// CHECK: return %[[TWO]], %[[CHOSEN]]#1
// SINK-LABEL: @branches
// SINK: model.if
// SINK-NEXT: model.exp
func.func @branches(%c: tensor<i1>, %x: !v) -> (!v, !v) {
  %two = model.constant dense<2.0> : !v
  %rare = model.exp %x : (!v) -> !v
  %same, %differs = model.if %c : (tensor<i1>) -> (!v, !v) {
    model.yield %two, %rare : !v, !v
  } else {
    model.yield %two, %two : !v, !v
  }
  return %same, %differs : !v, !v
}

// A stack of a constant is no constant, and neither is the counter.
// CHECK-LABEL: @loop
// CHECK: %[[TWO:.*]] = model.constant dense<2.0
// CHECK: %[[LAST:.*]]:4 = model.loop
// CHECK: return %[[TWO]], %[[LAST]]#1, %[[LAST]]#2, %[[LAST]]#3
func.func @loop(%n: tensor<i64>, %go: tensor<i1>) -> (!v, !v, tensor<?x2xf32>, tensor<?xi64>) {
  %two = model.constant dense<2.0> : !v
  %0:4 = model.loop %n, %go, %two, %two
      : (tensor<i64>, tensor<i1>, !v, !v) -> (!v, !v, tensor<?x2xf32>, tensor<?xi64>) {
  ^bb0(%i: tensor<i64>, %kept: !v, %grown: !v):
    %next = model.exp %grown : (!v) -> !v
    model.yield %go, %kept, %next, %two, %i : tensor<i1>, !v, !v, !v, tensor<i64>
  }
  return %0#0, %0#1, %0#2, %0#3 : !v, !v, tensor<?x2xf32>, tensor<?xi64>
}

// DEAD-LABEL: @only_the_stack_is_used
// DEAD: model.loop
// DEAD: model.exp
// DEAD: model.less
func.func @only_the_stack_is_used(%n: tensor<i64>, %go: tensor<i1>, %x: !v) -> tensor<?x2xf32> {
  %0:3 = model.loop %n, %go, %x : (tensor<i64>, tensor<i1>, !v) -> (!v, tensor<?x2xf32>, tensor<?xi64>) {
  ^bb0(%i: tensor<i64>, %state: !v):
    %next = model.exp %state : (!v) -> !v
    %more = model.less %i, %n : (tensor<i64>, tensor<i64>) -> tensor<i1>
    model.yield %more, %next, %next, %i : tensor<i1>, !v, !v, tensor<i64>
  }
  return %0#1 : tensor<?x2xf32>
}
