// RUN: model-opt %s --canonicalize | FileCheck %s

!m = tensor<2x2xf32>
!s = tensor<f32>

// CHECK-LABEL: @ones
// CHECK-DAG: %[[ONE:.*]] = model.constant dense<1.0{{.*}} : tensor<f32>
// CHECK: %[[WIDER:.*]] = model.mul %arg0
// CHECK-NEXT: %[[INVERSE:.*]] = model.div %[[ONE]], %arg0
// CHECK-NEXT: return %arg0, %arg0, %[[WIDER]], %[[INVERSE]]
func.func @ones(%x: !m) -> (!m, !m, tensor<1x2x2xf32>, !m) {
  %one = model.constant dense<1.0> : !s
  %deep = model.constant dense<1.0> : tensor<1x1x1xf32>
  %0 = model.mul %one, %x : (!s, !m) -> !m
  %1 = model.div %x, %one : (!m, !s) -> !m
  %2 = model.mul %x, %deep : (!m, tensor<1x1x1xf32>) -> tensor<1x2x2xf32>
  %3 = model.div %one, %x : (!s, !m) -> !m
  return %0, %1, %2, %3 : !m, !m, tensor<1x2x2xf32>, !m
}

// CHECK-LABEL: @constants_go_right
// CHECK: model.add %arg0, %[[TWO:[0-9]+]]
// CHECK-NEXT: model.sub %[[TWO]], %arg0
func.func @constants_go_right(%x: !m) -> (!m, !m) {
  %two = model.constant dense<2.0> : !s
  %0 = model.add %two, %x : (!s, !m) -> !m
  %1 = model.sub %two, %x : (!s, !m) -> !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: @nothing_changes
// CHECK-NEXT: return %arg0
func.func @nothing_changes(%x: !m) -> !m {
  %0 = model.cast %x : (!m) -> !m
  %1 = model.refine %0 : (!m) -> !m
  %2 = model.permute %1 {perm = array<i64: 0, 1>} : (!m) -> !m
  %3 = model.concat %2 {axis = 0} : (!m) -> !m
  return %3 : !m
}

// CHECK-LABEL: @something_changes
// CHECK-NEXT: model.permute
// CHECK-NEXT: model.concat
// CHECK-NEXT: model.refine
// CHECK-NEXT: model.cast
func.func @something_changes(%x: tensor<?x?xf32>) -> tensor<4x2xf16> {
  %0 = model.permute %x {perm = array<i64: 1, 0>} : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = model.concat %0, %0 {axis = 0} : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %2 = model.refine %1 : (tensor<?x?xf32>) -> tensor<4x2xf32>
  %3 = model.cast %2 : (tensor<4x2xf32>) -> tensor<4x2xf16>
  return %3 : tensor<4x2xf16>
}

// CHECK-LABEL: @shape_and_back
// CHECK-NEXT: %[[READ:.*]] = model.to_shape %arg1
// CHECK-NEXT: return %arg0, %[[READ]]
func.func @shape_and_back(%s: !model.shape<2>, %t: tensor<2xi64>) -> (!model.shape<2>, !model.shape<2>) {
  %0 = model.to_tensor %s : (!model.shape<2>) -> tensor<2xi64>
  %1 = model.to_shape %0 : (tensor<2xi64>) -> !model.shape<2>
  %2 = model.to_shape %t : (tensor<2xi64>) -> !model.shape<2>
  return %1, %2 : !model.shape<2>, !model.shape<2>
}
