// RUN: model-opt --pte-legalize %s | FileCheck %s

// CHECK-LABEL: func @experts
// CHECK: %[[FIRST:.*]] = model.if
// CHECK-NEXT: model.linear
// CHECK: } else {
// CHECK: %[[BOTH:.*]] = model.if
// CHECK-NEXT: %[[PART:.*]] = model.linear
// CHECK-NEXT: model.concat %[[FIRST]], %[[PART]]
// CHECK: } else {
// CHECK-NEXT: model.yield %[[FIRST]]
// CHECK: model.concat %[[BOTH]], %arg3
func.func @experts(%x: tensor<6x4xf32>, %w: tensor<4x4xf32>, %ends: tensor<2xi64>,
                   %rest: tensor<?x4xf32>) -> tensor<6x4xf32> {
  %zero = model.constant_shape [0] : !model.shape<1>
  %one = model.constant_shape [1] : !model.shape<1>
  %whole = model.constant_shape [6, 4] : !model.shape<2>
  %list = model.to_shape %ends : (tensor<2xi64>) -> !model.shape<2>
  %a = model.compute_shape [d0] of %list[0] : (!model.shape<2>) -> !model.shape<1>
  %b = model.compute_shape [d0] of %list[1] : (!model.shape<2>) -> !model.shape<1>
  %0 = model.slice %x, %zero, %a, %one {axes = [0]}
      : (tensor<6x4xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<?x4xf32>
  %1 = model.linear %0, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %2 = model.slice %x, %a, %b, %one {axes = [0]}
      : (tensor<6x4xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<?x4xf32>
  %3 = model.linear %2, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %4 = model.concat %1, %3, %rest {axis = 0}
      : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %5 = model.reshape %4, %whole : (tensor<?x4xf32>, !model.shape<2>) -> tensor<6x4xf32>
  return %5 : tensor<6x4xf32>
}

// CHECK-LABEL: func @rows_that_do_not_depend_on_data
// CHECK-NOT: model.if
func.func @rows_that_do_not_depend_on_data(%x: tensor<?x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<6x4xf32> {
  %whole = model.constant_shape [6, 4] : !model.shape<2>
  %0 = model.linear %x, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %1 = model.concat %0, %x {axis = 0} : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = model.reshape %1, %whole : (tensor<?x4xf32>, !model.shape<2>) -> tensor<6x4xf32>
  return %2 : tensor<6x4xf32>
}
