// RUN: model-opt %s --partition-vulkan="texture-limits=9,9,9" | FileCheck %s

// The last operator fits no texture. It joins a group that has been merged twice, and narrows the
// choice for all of it.
// CHECK-NOT: texture_
// CHECK: model.reduce_sum {{.*}} -> tensor<10xf32, #model.vulkan<buffer>>
func.func @a_late_member_narrows_its_group(%x: tensor<5x6xf32>) -> tensor<10xf32> {
  %0 = model.neg %x : (tensor<5x6xf32>) -> tensor<5x6xf32>
  %1 = model.concat %0, %0 {axis = 0} : (tensor<5x6xf32>, tensor<5x6xf32>) -> tensor<10x6xf32>
  %2 = model.reduce_max %1 {axes = array<i64: 1>, keep_dims = true} : (tensor<10x6xf32>) -> tensor<10x1xf32>
  %3 = model.reduce_sum %2 {axes = array<i64: 1>} : (tensor<10x1xf32>) -> tensor<10xf32>
  return %3 : tensor<10xf32>
}
