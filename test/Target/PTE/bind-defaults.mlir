// RUN: model-opt --pte-bind-defaults --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: func @main(%arg0: tensor<2xf32> {model.name = "x"}) ->
// CHECK: %[[GAIN:.*]] = model.constant dense<[2.0{{.*}}, 3.0{{.*}}]>
// CHECK: %[[ANY:.*]] = model.refine %[[GAIN]]
// CHECK: model.mul %arg0, %[[ANY]]
func.func @main(%gain: tensor<?xf32> {model.default = dense<[2.0, 3.0]> : tensor<2xf32>},
                %x: tensor<2xf32> {model.name = "x"}) -> tensor<2xf32> {
  %0 = model.mul %x, %gain : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK: func @kept(%arg0: tensor<f32> {model.default
func.func @kept(%x: tensor<f32> {model.default = dense<2.0> : tensor<f32>}) -> tensor<f32>
    attributes {model.keep_signature} {
  return %x : tensor<f32>
}

// -----

// expected-error @below {{the default of argument 0 is a 'tensor<3xf32>', which is not its type}}
func.func @misfit(%x: tensor<2xf32> {model.default = dense<2.0> : tensor<3xf32>}) {
  return
}
