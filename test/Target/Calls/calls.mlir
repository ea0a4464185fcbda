// RUN: model-opt %s --split-input-file --convert-delegates-to-calls --verify-diagnostics | FileCheck %s
// RUN: model-opt %s --split-input-file --convert-model-to-linalg | FileCheck %s --check-prefix=KEPT

// CHECK-LABEL: @main
// CHECK: model.to_tensor
// CHECK: call @model_region({{.*}}) : (memref<?xf32>, memref<2xi64>) -> memref<?x2xf32>
// CHECK-NOT: model.delegate
// CHECK: memref.global "private" constant @model_program
// CHECK: func.func private @model_region{{.*}} {no_inline}
// CHECK: call @modelCallBegin
// CHECK: call @modelCallRun
// CHECK: call @modelCallEnd
// KEPT-NOT: model.compute_shape
// KEPT: model.delegate "xnnpack"{{.*}} : (tensor<?xf32>, tensor<2xi64>)
func.func @main(%x: tensor<?xf32>) -> tensor<?x2xf32> {
  %shape = model.compute_shape [d0 floordiv 2, 2] of %x[0] : (tensor<?xf32>) -> !model.shape<2>
  %y = model.delegate "xnnpack"(%x, %shape) : (tensor<?xf32>, !model.shape<2>) -> tensor<?x2xf32> {
  ^bb0(%a: tensor<?xf32>, %s: !model.shape<2>):
    %0 = model.reshape %a, %s : (tensor<?xf32>, !model.shape<2>) -> tensor<?x2xf32>
    model.yield %0 : tensor<?x2xf32>
  }
  return %y : tensor<?x2xf32>
}

// -----

module @inner {
  module {
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      // expected-error @below {{a region lies in an inner module}}
      %y = model.delegate "xnnpack"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
      ^bb0(%a: tensor<4xf32>):
        model.yield %a : tensor<4xf32>
      }
      return %y : tensor<4xf32>
    }
  }
}

// -----

func.func @f(%sizes: !model.shape<1>) -> !model.shape<1> {
  // expected-error @below {{a region that uses state, or gives a shape, cannot be called}}
  %y = model.delegate "xnnpack"(%sizes) : (!model.shape<1>) -> !model.shape<1> {
  ^bb0(%a: !model.shape<1>):
    model.yield %a : !model.shape<1>
  }
  return %y : !model.shape<1>
}
