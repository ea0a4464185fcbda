// RUN: model-opt %s --compare-as-floats | FileCheck %s

!keys = tensor<1x4xi64>

// CHECK-LABEL: @a_mask
// CHECK-DAG: %[[KEYS:.*]] = model.constant dense<{{.*}}> : tensor<1x4xf32>
// CHECK-DAG: %[[AT:.*]] = model.cast %arg0 : (tensor<?x1xi64>) -> tensor<?x1xf32>
// CHECK: model.less_equal %[[KEYS]], %[[AT]]
func.func @a_mask(%at: tensor<?x1xi64>) -> tensor<?x4xi1> {
  %keys = model.constant dense<[[0, 1, -16777215, 16777215]]> : !keys
  %0 = model.less_equal %keys, %at : (!keys, tensor<?x1xi64>) -> tensor<?x4xi1>
  return %0 : tensor<?x4xi1>
}

// 16777217 would round to the table's last element.
// CHECK-LABEL: @inexact_or_no_smaller
// CHECK-NOT: f32
func.func @inexact_or_no_smaller(%at: tensor<?x1xi64>, %all: !keys) -> (tensor<?x4xi1>, tensor<1x4xi1>) {
  %large = model.constant dense<[[0, 1, 2, 16777216]]> : !keys
  %small = model.constant dense<[[0, 1, 2, 3]]> : !keys
  %0 = model.equal %large, %at : (!keys, tensor<?x1xi64>) -> tensor<?x4xi1>
  %1 = model.less %small, %all : (!keys, !keys) -> tensor<1x4xi1>
  return %0, %1 : tensor<?x4xi1>, tensor<1x4xi1>
}
