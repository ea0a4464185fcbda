// RUN: model-opt %s --canonicalize | FileCheck %s

!m = tensor<?x?xf32>
!c = tensor<?x1xf32>
!i = tensor<1xi64>

// CHECK-LABEL: @forms_compute_shape
// CHECK-NEXT: model.compute_shape [d0 * 4, 4] of %arg0[1] : {{.*}} -> !model.shape<2>
// CHECK-NEXT: return
func.func @forms_compute_shape(%x: !m) -> !model.shape<2> {
  %last = model.constant dense<-1> : !i
  %four = model.constant dense<4> : !i
  %0 = model.compute_shape [d0, d1] of %x[0], %x[1] : (!m, !m) -> tensor<2xi64>
  %1 = model.gather %0, %last {axis = 0} : (tensor<2xi64>, !i) -> !i
  %2 = model.mul %1, %four : (!i, !i) -> !i
  %3 = model.concat %2, %four {axis = 0} : (!i, !i) -> tensor<2xi64>
  %4 = model.to_shape %3 : (tensor<2xi64>) -> !model.shape<2>
  return %4 : !model.shape<2>
}

// CHECK-LABEL: @data_is_no_shape
// CHECK: model.add
func.func @data_is_no_shape(%x: !m, %n: !i) -> !i {
  %0 = model.compute_shape [d0] of %x[0] : (!m) -> !i
  %1 = model.add %0, %n : (!i, !i) -> !i
  return %1 : !i
}

// CHECK-LABEL: @casts
// CHECK-NEXT: model.cast %arg0 : {{.*}}f16>
// CHECK-NEXT: %[[ROUNDED:.*]] = model.cast
// CHECK-NEXT: return %arg0, %[[ROUNDED]]
func.func @casts(%x: !m) -> (!m, !m) {
  %wide = model.cast %x : (!m) -> tensor<?x?xf64>
  %same = model.cast %wide : (tensor<?x?xf64>) -> !m
  %narrow = model.cast %x : (!m) -> tensor<?x?xf16>
  %rounded = model.cast %narrow : (tensor<?x?xf16>) -> !m
  return %same, %rounded : !m, !m
}

// CHECK-LABEL: @softmax
// CHECK: model.softmax %arg0 {axis = 1
// CHECK: model.div %arg0
func.func @softmax(%x: !m) -> (!m, !m) {
  %0 = model.reduce_max %x {axes = array<i64: 1>, keep_dims = true} : (!m) -> !c
  %1 = model.sub %x, %0 : (!m, !c) -> !m
  %2 = model.exp %1 : (!m) -> !m
  %3 = model.reduce_sum %2 {axes = array<i64: 1>, keep_dims = true} : (!m) -> !c
  %4 = model.div %2, %3 : (!m, !c) -> !m
  %other = model.div %x, %3 : (!m, !c) -> !m
  return %4, %other : !m, !m
}

// CHECK-LABEL: @ceil_mode
// CHECK-NEXT: model.max_pool %arg0 {dilations = {{.*}} pads = array<i64: 0, 1>
// CHECK-NEXT: model.max_pool %arg1 {ceil_mode = true
func.func @ceil_mode(%x: tensor<1x3x7xf32>, %y: tensor<1x3x?xf32>) -> (tensor<1x3x4xf32>, tensor<1x3x?xf32>) {
  %0 = model.max_pool %x {kernel = array<i64: 2>, strides = array<i64: 2>, dilations = array<i64: 1>,
      pads = array<i64: 0, 0>, ceil_mode = true} : (tensor<1x3x7xf32>) -> tensor<1x3x4xf32>
  %1 = model.max_pool %y {kernel = array<i64: 2>, strides = array<i64: 2>, dilations = array<i64: 1>,
      pads = array<i64: 0, 0>, ceil_mode = true} : (tensor<1x3x?xf32>) -> tensor<1x3x?xf32>
  return %0, %1 : tensor<1x3x4xf32>, tensor<1x3x?xf32>
}

// CHECK-LABEL: @assertions
// CHECK-NOT: "proven"
// CHECK: model.assert {{.*}} "partly false"
// CHECK-NEXT: model.assert %arg0 {message = "unknown"}
func.func @assertions(%unknown: tensor<?xi1>) {
  %all = model.constant dense<true> : tensor<2xi1>
  %some = model.constant dense<[true, false]> : tensor<2xi1>
  model.assert %all {message = "proven"} : tensor<2xi1>
  model.assert %some {message = "partly false"} : tensor<2xi1>
  model.assert %unknown {message = "unknown"} : tensor<?xi1>
  return
}
