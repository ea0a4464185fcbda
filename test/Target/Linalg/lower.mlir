// RUN: model-opt %s --split-input-file --convert-model-to-linalg --verify-diagnostics | FileCheck %s --implicit-check-not=model.

// CHECK-LABEL: @named
// CHECK-SAME: -> tensor<?x?xf32> {
// CHECK: cf.assert {{.*}} "dimension 'batch' is above 8
// CHECK-NOT: cf.assert
// CHECK: tensor.pad
// CHECK: linalg.conv_2d_nchw_fchw {{.*}}host.tag
// CHECK: linalg.depthwise_conv_2d_nchw_chw
// CHECK: linalg.pooling_nchw_max
// CHECK: linalg.reduce
// CHECK: linalg.matmul
func.func @named(%x: tensor<?x3x8x8xf32> {model.dims = [#model.dim<"batch" max 8>]}) -> tensor<?x?xf32> {
  %dense = model.constant dense<0.5> : tensor<4x3x3x3xf32>
  %planes = model.constant dense<0.5> : tensor<4x1x3x3xf32>
  %w = model.constant dense<0.5> : tensor<2x4xf32>
  %0 = model.conv %x, %dense {pads = [1, 1, 1, 1], host.tag}
      : (tensor<?x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<?x4x8x8xf32>
  %1 = model.conv %0, %planes {groups = 4} : (tensor<?x4x8x8xf32>, tensor<4x1x3x3xf32>) -> tensor<?x4x6x6xf32>
  %2 = model.max_pool %1 {kernel = [2, 2]} : (tensor<?x4x6x6xf32>) -> tensor<?x4x5x5xf32>
  %3 = model.reduce_sum %2 {axes = [2, 3]} : (tensor<?x4x5x5xf32>) -> tensor<?x4xf32>
  %4 = model.linear %3, %w : (tensor<?x4xf32>, tensor<2x4xf32>) -> tensor<?x?xf32>
  return %4 : tensor<?x?xf32>
}

// One symbol is one size. Two may be equal, or either may be 1.
// CHECK-LABEL: @broadcasts
// CHECK: cf.assert {{.*}} "dimension 'n' has two sizes
// CHECK-NOT: tensor.extract
// CHECK: arith.addf
// CHECK: cf.assert {{.*}} "sizes do not broadcast
// CHECK: tensor.extract
// CHECK: arith.mulf
func.func @broadcasts(%a: tensor<?xf32> {model.dims = [#model.dim<"n">]},
                      %b: tensor<?xf32> {model.dims = [#model.dim<"n">]}, %c: tensor<?xf32>) -> tensor<?xf32> {
  %0 = model.add %a, %b : tensor<?xf32>
  %1 = model.mul %0, %c : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @unsigned
// CHECK-SAME: (%{{.*}}: tensor<4xui8>, %{{.*}}: tensor<4xui8>) -> tensor<4xui8>
// CHECK: arith.maxui
func.func @unsigned(%a: tensor<4xui8>, %b: tensor<4xui8>) -> tensor<4xui8> {
  %0 = model.max %a, %b : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// -----

// expected-error-re @below {{these operators have no form in Linalg:{{[[:space:]]*}}model.random, at {{.*}}{{[[:space:]]*}}model.top_k, at {{.*}} and 1 more}}
module {
  func.func @f(%x: tensor<9xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
    %k = model.constant_shape [2] : !model.shape<1>
    %0:2 = model.top_k %x, %k {axis = 0} : (tensor<9xf32>, !model.shape<1>) -> (tensor<2xf32>, tensor<2xi64>)
    %1 = model.random %k : (!model.shape<1>) -> tensor<2xf32>
    %2:2 = model.top_k %1, %k {axis = 0} : (tensor<2xf32>, !model.shape<1>) -> (tensor<2xf32>, tensor<2xi64>)
    return %0#0, %2#0 : tensor<2xf32>, tensor<2xf32>
  }
}
