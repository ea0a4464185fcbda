// RUN: model-opt %s --convert-linalg-to-model --fold-shapes | FileCheck %s
// RUN: model-opt %s --model-pipeline | FileCheck %s --check-prefix=HOSTS

#all = affine_map<(b, i, j) -> (b, i, j)>
#matrix = affine_map<(b, i, j) -> (i, j)>
#row = affine_map<(b, i, j) -> (j)>

// A linear layer and a ReLU, as torch-mlir writes them.
// CHECK-LABEL: @layer
// CHECK-NOT: {{linalg|tensor\.}}
// CHECK: %[[Y:.*]] = model.linear %arg0, %arg1, %arg2 {host.tag, weight_layout = "out_in"}
// CHECK-NEXT: model.clamp %[[Y]] {min = 0.0
// CHECK-NEXT: return
// HOSTS: linalg.batch_matmul
func.func @layer(%x: tensor<?x2x3xf32>, %w: tensor<5x3xf32>, %bias: tensor<5xf32>) -> tensor<?x2x5xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x2x3xf32>
  %e0 = tensor.empty() : tensor<3x5xf32>
  %t = linalg.transpose ins(%w : tensor<5x3xf32>) outs(%e0 : tensor<3x5xf32>) permutation = [1, 0]
  %e1 = tensor.empty(%batch) : tensor<?x3x5xf32>
  %spread = linalg.generic {indexing_maps = [#matrix, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%t : tensor<3x5xf32>) outs(%e1 : tensor<?x3x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<?x3x5xf32>
  %e2 = tensor.empty(%batch) : tensor<?x2x5xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%e2 : tensor<?x2x5xf32>) -> tensor<?x2x5xf32>
  %product = linalg.batch_matmul {host.tag} ins(%x, %spread : tensor<?x2x3xf32>, tensor<?x3x5xf32>)
      outs(%zeros : tensor<?x2x5xf32>) -> tensor<?x2x5xf32>
  %y = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%product, %bias : tensor<?x2x5xf32>, tensor<5xf32>) outs(%e2 : tensor<?x2x5xf32>) {
  ^bb0(%in: f32, %shift: f32, %out: f32):
    %sum = arith.addf %in, %shift : f32
    %above = arith.cmpf ugt, %sum, %zero : f32
    %kept = arith.select %above, %sum, %zero : f32
    linalg.yield %kept : f32
  } -> tensor<?x2x5xf32>
  return %y : tensor<?x2x5xf32>
}

// The sums start from the third operand, and the result has fewer windows than there is room for.
// CHECK-LABEL: @accumulates
// CHECK: model.conv
// CHECK: model.slice
// CHECK: model.add
func.func @accumulates(%x: tensor<1x2x9xf32>, %w: tensor<3x2x2xf32>, %start: tensor<1x3x4xf32>) -> tensor<1x3x4xf32> {
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<1x2x9xf32>, tensor<3x2x2xf32>)
      outs(%start : tensor<1x3x4xf32>) -> tensor<1x3x4xf32>
  return %y : tensor<1x3x4xf32>
}

// This select turns NaN into 0, so it is no clamp.
// CHECK-LABEL: @loses_nan
// CHECK-NOT: model.clamp
// CHECK: model.where
func.func @loses_nan(%x: tensor<1x2x3xf32>) -> tensor<1x2x3xf32> {
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%x : tensor<1x2x3xf32>) {
  ^bb0(%in: f32):
    %above = arith.cmpf ogt, %in, %zero : f32
    %kept = arith.select %above, %in, %zero : f32
    linalg.yield %kept : f32
  } -> tensor<1x2x3xf32>
  return %y : tensor<1x2x3xf32>
}

// Integers, buffers, positions, and a reshape that touches nothing of ours.
// CHECK-LABEL: @stays
// CHECK-NOT: model.
// CHECK: return
func.func @stays(%i: tensor<2x2xi32>, %m: memref<2x2xf32>, %x: tensor<1x2x3xf32>) -> (tensor<2x2xi32>, tensor<6xf32>) {
  %0 = linalg.matmul ins(%i, %i : tensor<2x2xi32>, tensor<2x2xi32>) outs(%i : tensor<2x2xi32>) -> tensor<2x2xi32>
  linalg.matmul ins(%m, %m : memref<2x2xf32>, memref<2x2xf32>) outs(%m : memref<2x2xf32>)
  %1 = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%x : tensor<1x2x3xf32>) {
  ^bb0(%in: f32):
    %at = linalg.index 2 : index
    %number = arith.index_cast %at : index to i32
    %real = arith.sitofp %number : i32 to f32
    %sum = arith.addf %in, %real : f32
    linalg.yield %sum : f32
  } -> tensor<1x2x3xf32>
  %2 = tensor.collapse_shape %1 [[0, 1, 2]] : tensor<1x2x3xf32> into tensor<6xf32>
  return %0, %2 : tensor<2x2xi32>, tensor<6xf32>
}
