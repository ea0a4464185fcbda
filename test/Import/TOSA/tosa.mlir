// RUN: model-opt --convert-tosa-to-model %s | FileCheck %s

// CHECK-LABEL: @floats
// CHECK-NOT: tosa
// CHECK: model.mul
// CHECK: model.less
// CHECK: model.not
// CHECK: model.where
// CHECK: model.reshape
// CHECK-NOT: tosa
func.func @floats(%x: tensor<?x4xf32>) -> tensor<?xf32> {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.mul %x, %x, %shift : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<1xi8>) -> tensor<?x4xf32>
  %1 = tosa.greater %0, %x : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xi1>
  %2 = tosa.logical_not %1 : (tensor<?x4xi1>) -> tensor<?x4xi1>
  %3 = tosa.select %2, %0, %x : (tensor<?x4xi1>, tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %shape = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %4 = tosa.reshape %3, %shape : (tensor<?x4xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %4 : tensor<?xf32>
}

// CHECK-LABEL: @the_rest_stays
// CHECK-NEXT: tosa.const
// CHECK-NEXT: tosa.add
// CHECK-NEXT: tosa.logical_not
// CHECK-NEXT: tosa.abs
// CHECK-NEXT: tosa.custom
// CHECK-NEXT: model.cast
// CHECK-NEXT: return
func.func @the_rest_stays(%i: tensor<4xi32>, %b: tensor<4xi1>, %unranked: tensor<*xf32>, %x: tensor<4xf32>)
    -> (tensor<4xi1>, tensor<*xf32>, tensor<4xf32>, tensor<4xf32>) {
  %one = "tosa.const"() {values = dense<1> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = tosa.add %i, %one : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %1 = tosa.logical_not %b : (tensor<4xi1>) -> tensor<4xi1>
  %2 = tosa.abs %unranked : (tensor<*xf32>) -> tensor<*xf32>
  %3 = tosa.custom %x {operator_name = "f", domain_name = "d", implementation_attrs = ""}
      : (tensor<4xf32>) -> tensor<4xf32>
  %4 = tosa.cast %0 : (tensor<4xi32>) -> tensor<4xf32>
  return %1, %2, %3, %4 : tensor<4xi1>, tensor<*xf32>, tensor<4xf32>, tensor<4xf32>
}

// What was built for an operator that turns out not to fit is removed.
// CHECK-LABEL: @dynamic_transform
// CHECK-NEXT: tosa.rfft2d
// CHECK-NEXT: return
func.func @dynamic_transform(%x: tensor<1x?x?xf32>) -> tensor<1x?x?xf32> {
  %0:2 = tosa.rfft2d %x : (tensor<1x?x?xf32>) -> (tensor<1x?x?xf32>, tensor<1x?x?xf32>)
  return %0#0 : tensor<1x?x?xf32>
}
