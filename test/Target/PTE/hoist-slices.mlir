// RUN: model-opt --pte-hoist-slices --cse %s | FileCheck %s

// CHECK-LABEL: func @last_row
// CHECK: %[[ROW:.*]] = model.slice %arg0
// CHECK-NEXT: %[[NORM:.*]] = model.rms_norm %[[ROW]]
// CHECK-NEXT: %[[PRODUCT:.*]] = model.linear %[[NORM]], %arg1
// CHECK-NEXT: %[[SUM:.*]] = model.add %[[PRODUCT]], %[[ROW]]
// CHECK-NEXT: model.mul %[[SUM]], %arg2 {{.*}} -> tensor<1x8xf32>
// CHECK-NEXT: return
func.func @last_row(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>, %row: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %start = model.constant_shape [7] : !model.shape<1>
  %end = model.constant_shape [8] : !model.shape<1>
  %step = model.constant_shape [1] : !model.shape<1>
  %0 = model.rms_norm %x {epsilon = 1.0e-5 : f32} : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = model.linear %0, %w {weight_layout = "out_in"} : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %2 = model.add %1, %x : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %3 = model.mul %2, %row : (tensor<8x8xf32>, tensor<1x8xf32>) -> tensor<8x8xf32>
  %4 = model.slice %3, %start, %end, %step {axes = array<i64: 0>}
      : (tensor<8x8xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<1x8xf32>
  return %4 : tensor<1x8xf32>
}

// A result with another use, a slice of the features, and sizes that may broadcast.
// CHECK-LABEL: func @stays
// CHECK: model.tanh %arg0
// CHECK: model.rms_norm %arg0
// CHECK: model.add %arg0, %arg1
func.func @stays(%x: tensor<8x8xf32>, %y: tensor<?x8xf32>)
    -> (tensor<8x8xf32>, tensor<1x8xf32>, tensor<8x1xf32>, tensor<1x8xf32>) {
  %start = model.constant_shape [7] : !model.shape<1>
  %end = model.constant_shape [8] : !model.shape<1>
  %step = model.constant_shape [1] : !model.shape<1>
  %0 = model.tanh %x : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = model.slice %0, %start, %end, %step {axes = array<i64: 0>}
      : (tensor<8x8xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<1x8xf32>
  %2 = model.rms_norm %x {epsilon = 1.0e-5 : f32} : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %3 = model.slice %2, %start, %end, %step {axes = array<i64: 1>}
      : (tensor<8x8xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<8x1xf32>
  %4 = model.add %x, %y : (tensor<8x8xf32>, tensor<?x8xf32>) -> tensor<8x8xf32>
  %5 = model.slice %4, %start, %end, %step {axes = array<i64: 0>}
      : (tensor<8x8xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<1x8xf32>
  return %0, %1, %3, %5 : tensor<8x8xf32>, tensor<1x8xf32>, tensor<8x1xf32>, tensor<1x8xf32>
}
