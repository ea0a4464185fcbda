// RUN: model-opt %s --split-input-file --allow-unregistered-dialect --verify-diagnostics --fold-shapes --partition-xnnpack | FileCheck %s
// RUN: model-opt %s --split-input-file --allow-unregistered-dialect --partition-xnnpack -o %t.once 2> /dev/null
// RUN: model-opt %s --split-input-file --allow-unregistered-dialect --partition-xnnpack --partition-xnnpack 2> /dev/null | diff %t.once -

// CHECK-LABEL: ml_program.func @other_function
// CHECK-SAME: -> tensor<?x?xf32>
// CHECK-NOT: arith.constant
// CHECK: model.delegate
// CHECK: model.constant
// CHECK: model.linear {{.*}} {host.tag = 7 : i64,
ml_program.func @other_function(%x: tensor<?x4xf32>) -> tensor<?x?xf32> {
  %w = arith.constant sparse<[[0, 1]], [0.5]> : tensor<4x4xf32>
  %0 = model.matmul %x, %w {host.tag = 7} : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x?xf32>
  ml_program.return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @any_region
// CHECK: scf.if
// CHECK-NEXT: model.delegate
// CHECK: ^bb1:
// CHECK-NEXT: "host.scope"
// CHECK-NEXT: model.delegate
// CHECK: model.atan {{.*}} {model.reason = "xnnpack: the back end has no such operator"}
func.func @any_region(%x: tensor<2x4xf32>, %holds: i1) -> tensor<2x4xf32> {
  %w = model.constant dense<0.5> : tensor<4x4xf32>
  %0 = scf.if %holds -> tensor<2x4xf32> {
    %y = model.matmul %x, %w : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    scf.yield %y : tensor<2x4xf32>
  } else {
    scf.yield %x : tensor<2x4xf32>
  }
  cf.br ^next
^next:
  %1 = "host.scope"() ({
    %y = model.matmul %0, %w : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %z = model.atan %y : tensor<2x4xf32>
    "host.end"(%z) : (tensor<2x4xf32>) -> ()
  }) : () -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// The host keeps a constant that it uses too.
// CHECK-LABEL: @sizes_and_shared_constants
// CHECK-SAME: (%[[X:.*]]: tensor<?x4xf32>)
// CHECK-DAG: %[[W:.*]] = arith.constant dense
// CHECK-DAG: %[[ROWS:.*]] = tensor.dim %[[X]]
// CHECK-DAG: %[[COLUMNS:.*]] = arith.constant 4 : index
// CHECK: return %[[ROWS]], %[[COLUMNS]], %[[W]]
func.func @sizes_and_shared_constants(%x: tensor<?x4xf32>) -> (index, index, tensor<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %w = arith.constant dense<0.5> : tensor<4x4xf32>
  %y = model.matmul %x, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x?xf32>
  %rows = tensor.dim %y, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %y, %c1 : tensor<?x?xf32>
  return %rows, %columns, %w : index, index, tensor<4x4xf32>
}

// CHECK-LABEL: @batch_of_one
// CHECK: model.linear %{{.*}}, %{{.*}}, %{{.*}} {weight_layout = "in_out"}
// CHECK: model.matmul
func.func @batch_of_one(%x: tensor<1x2x3xf32>, %keys: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %w = model.constant dense<[[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]]> : tensor<1x3x2xf32>
  %bias = model.constant dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>
  %0 = model.matmul %x, %w : (tensor<1x2x3xf32>, tensor<1x3x2xf32>) -> tensor<1x2x2xf32>
  %1 = model.add %0, %bias : (tensor<1x2x2xf32>, tensor<1x1x2xf32>) -> tensor<1x2x2xf32>
  %2 = model.matmul %1, %keys : (tensor<1x2x2xf32>, tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  return %2 : tensor<1x2x2xf32>
}

// -----

// CHECK-LABEL: @cycle
// CHECK: model.exp {{.*}} {model.reason = "its function uses a value before it defines it"}
func.func @cycle() {
  "host.graph"() ({
    // expected-warning @below {{model.exp is left as it is: its function uses a value before it defines it}}
    %a = model.exp %b : tensor<4xf32>
    %b = model.tanh %a : tensor<4xf32>
    "host.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

%loose = "host.source"() : () -> tensor<4xf32>
// expected-warning @below {{model.exp is left as it is: it is in no function-like operation}}
%0 = model.exp %loose : tensor<4xf32>
"host.sink"(%0) : (tensor<4xf32>) -> ()
