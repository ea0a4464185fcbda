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

// A host's operator keeps the type that it sees.
// CHECK-LABEL: @refine
// CHECK-NEXT: %[[KEPT:.*]] = model.refine %arg1
// CHECK-NEXT: %[[Y:.*]] = model.exp %arg0
// CHECK-NEXT: return %[[Y]], %[[KEPT]]
func.func @refine(%x: tensor<2x2xf32>, %y: tensor<2x2xf32>) -> (!m, !m) {
  %0 = model.refine %x : (tensor<2x2xf32>) -> !m
  %1 = model.refine %y : (tensor<2x2xf32>) -> !m
  %2 = model.exp %0 : (!m) -> !m
  return %2, %1 : !m, !m
}

// CHECK-LABEL: @permutes
// CHECK-NEXT: %[[ONCE:.*]] = model.permute %arg0
// CHECK-NEXT: return %[[ONCE]], %arg0
func.func @permutes(%x: !m) -> (!m, !m) {
  %0 = model.permute %x {perm = array<i64: 1, 0>} : (!m) -> !m
  %1 = model.permute %0 {perm = array<i64: 1, 0>} : (!m) -> !m
  return %0, %1 : !m, !m
}

// The second reshape copies a size of the first's result.
// CHECK-LABEL: @reshape_of_view
// CHECK: %[[VIEW:.*]] = model.unsqueeze
// CHECK-NEXT: model.reshape %arg0
// CHECK-NEXT: model.reshape %[[VIEW]]
func.func @reshape_of_view(%x: !m) -> (!m, !m) {
  %free = model.constant_shape [1, -1] : !model.shape<2>
  %copying = model.constant_shape [0, -1] : !model.shape<2>
  %0 = model.unsqueeze %x {axes = array<i64: 0>} : (!m) -> tensor<1x?x?xf32>
  %1 = model.reshape %0, %free : (tensor<1x?x?xf32>, !model.shape<2>) -> !m
  %2 = model.reshape %0, %copying {zero_copies = true} : (tensor<1x?x?xf32>, !model.shape<2>) -> !m
  return %1, %2 : !m, !m
}

// CHECK-LABEL: @empty_parts
// CHECK-NEXT: %[[ACROSS:.*]] = model.concat %arg0, %arg1 {axis = 1
// CHECK-NEXT: return %arg0, %[[ACROSS]]
func.func @empty_parts(%x: !m, %empty: tensor<0x?xf32>) -> (!m, !m) {
  %0 = model.concat %x, %empty {axis = 0} : (!m, tensor<0x?xf32>) -> !m
  %1 = model.concat %x, %empty {axis = 1} : (!m, tensor<0x?xf32>) -> !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: @roots_and_powers
// CHECK: %[[ROOT:.*]] = model.sqrt
// CHECK-NEXT: model.rsqrt %arg0
// CHECK-NEXT: model.div %{{.*}}, %[[ROOT]]
// CHECK-NEXT: model.mul %arg0, %arg0
// CHECK-NEXT: model.pow %arg0
func.func @roots_and_powers(%x: !m) -> (!m, !m, !m, !m) {
  %one = model.constant dense<1.0> : tensor<f32>
  %two = model.constant dense<2.0> : tensor<f32>
  %near = model.constant dense<2.5> : tensor<f32>
  %root = model.sqrt %x : (!m) -> !m
  %0 = model.div %one, %root : (tensor<f32>, !m) -> !m
  %1 = model.div %two, %root : (tensor<f32>, !m) -> !m
  %2 = model.pow %x, %two : (!m, tensor<f32>) -> !m
  %3 = model.pow %x, %near : (!m, tensor<f32>) -> !m
  return %0, %1, %2, %3 : !m, !m, !m, !m
}

// CHECK-LABEL: @log_softmax
// CHECK: model.log_softmax %arg0 {axis = 1
// CHECK-NEXT: model.sub %arg0
func.func @log_softmax(%x: !m) -> (!m, !m) {
  %0 = model.reduce_max %x {axes = array<i64: 1>, keep_dims = true} : (!m) -> !c
  %1 = model.sub %x, %0 : (!m, !c) -> !m
  %2 = model.exp %1 : (!m) -> !m
  %3 = model.reduce_sum %2 {axes = array<i64: 1>, keep_dims = true} : (!m) -> !c
  %4 = model.log %3 : (!c) -> !c
  %5 = model.sub %1, %4 : (!m, !c) -> !m
  %unshifted = model.sub %x, %4 : (!m, !c) -> !m
  return %5, %unshifted : !m, !m
}

!line = tensor<1x1x?xf32>

// With a stride, the pads depend on the size.
// CHECK-LABEL: @same_padding
// CHECK-NEXT: model.conv {{.*}} {dilations = array<i64: 1>, pads = array<i64: 1, 2>
// CHECK-NEXT: model.conv {{.*}} padding = "same_upper"
func.func @same_padding(%x: !line, %w: tensor<1x1x4xf32>) -> (!line, !line) {
  %0 = model.conv %x, %w {padding = "same_upper", strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!line, tensor<1x1x4xf32>) -> !line
  %1 = model.conv %x, %w {padding = "same_upper", strides = array<i64: 2>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!line, tensor<1x1x4xf32>) -> !line
  return %0, %1 : !line, !line
}

// CHECK-LABEL: @counted_pads
// CHECK-NEXT: model.avg_pool %arg0 {dilations
// CHECK-NEXT: model.avg_pool %arg0 {count_pads = true
func.func @counted_pads(%x: !line) -> (!line, !line) {
  %0 = model.avg_pool %x {count_pads = true, kernel = array<i64: 2>, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!line) -> !line
  %1 = model.avg_pool %x {count_pads = true, kernel = array<i64: 2>, strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0, 1>} : (!line) -> !line
  return %0, %1 : !line, !line
}

// CHECK-LABEL: @branches
// CHECK-NEXT: %[[CHOSEN:.*]] = model.if %arg2
// CHECK: return %arg1, %[[CHOSEN]]
func.func @branches(%x: !m, %y: !m, %unknown: tensor<i1>) -> (!m, !m) {
  %false = model.constant dense<false> : tensor<i1>
  %0 = model.if %false : (tensor<i1>) -> !m {
    model.yield %x : !m
  } else {
    model.yield %y : !m
  }
  %1 = model.if %unknown : (tensor<i1>) -> !m {
    model.yield %x : !m
  } else {
    model.yield %y : !m
  }
  return %0, %1 : !m, !m
}
