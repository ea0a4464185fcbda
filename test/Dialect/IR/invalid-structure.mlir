// MLIR 21 words its errors on control flow otherwise.
// XFAIL: mlir-21
// RUN: model-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics

// Each case has something that is valid, and then its nearest that is not.

func.func @f() {
  %0 = model.constant dense<1.0> : tensor<2xf32>
  // expected-error @+1 {{must be dense, or a dense resource}}
  %1 = model.constant sparse<[[0]], [1.0]> : tensor<2xf32>
  return
}

// -----

func.func @f() {
  %0 = model.constant dense<1.0> : tensor<1024x1024xf32>
  // expected-error @+1 {{needs a static shape that fits in memory}}
  %1 = model.constant dense<1.0> : tensor<2305843009213693952xf32>
  return
}

// -----

func.func @f() {
  %0 = model.constant_shape [1, 2] : !model.shape<2>
  // expected-error @+1 {{has 2 entries, but its type has 3}}
  %1 = model.constant_shape [1, 2] : !model.shape<3>
  return
}

// -----

func.func @f(%s: !model.shape<2>) {
  %0 = model.compute_shape [d0] of %s[1] : (!model.shape<2>) -> !model.shape<1>
  // expected-error @+1 {{a shape has no such element}}
  %1 = model.compute_shape [d0] of %s[2] : (!model.shape<2>) -> !model.shape<1>
  return
}

// -----

func.func @f(%s: !model.shape<2>) {
  %0 = "model.compute_shape"(%s) {axes = array<i64: -1>, code = array<i64: 1, 0>} : (!model.shape<2>) -> !model.shape<1>
  // expected-error @+1 {{reads dimensions of tensors and elements of shapes only}}
  %1 = "model.compute_shape"(%s) {axes = array<i64: 0>, code = array<i64: 1, 0>} : (!model.shape<2>) -> !model.shape<1>
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  %0 = "model.compute_shape"(%x) {axes = array<i64: 0>, code = array<i64: 1, 0>} : (tensor<?xf32>) -> !model.shape<1>
  // expected-error @+1 {{each operand needs one axis}}
  %1 = "model.compute_shape"(%x) {axes = array<i64>, code = array<i64: 0, 0>} : (tensor<?xf32>) -> !model.shape<1>
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  %0 = model.compute_shape [d0] of %x[0] : (tensor<?xf32>) -> !model.shape<1>
  // expected-error @+1 {{expected a dimension such as d0}}
  %1 = model.compute_shape [n0] of %x[0] : (tensor<?xf32>) -> !model.shape<1>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.concat %x {axis = 0} : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{there is nothing to join}}
  %1 = model.concat {axis = 0} : () -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x3x4xf32>, %past: tensor<1x1x5x4xf32>) {
  // expected-error @+1 {{a past needs both keys and values}}
  %0 = "model.attention"(%x, %x, %x, %past) {heads = 1, kv_heads = 1, scale = 1.0 : f32, operandSegmentSizes = array<i32: 1, 1, 1, 0, 1, 0>} : (tensor<1x3x4xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>, tensor<1x1x5x4xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.exp %x {host.note = 1} : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{unknown attribute 'note'}}
  %1 = model.exp %x {note = 1} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.exp %x {model.reason = "none"} : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{unknown or malformed attribute "model.reason"}}
  %1 = model.exp %x {model.reason = 1} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    %b = model.relayout %a : (tensor<2xf32>) -> tensor<2xf32, #model.vulkan<buffer>>
    model.yield %a : tensor<2xf32>
  }
  // expected-error @+1 {{which only a model.delegate may hold}}
  %1 = model.relayout %x : (tensor<2xf32>) -> tensor<2xf32, #model.vulkan<buffer>>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    model.yield %a : tensor<2xf32>
  }
  // expected-note @+1 {{required by region isolation constraints}}
  %1 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    // expected-error @+1 {{using value defined outside the region}}
    model.yield %x : tensor<2xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<?xf32> {
  ^bb0(%a: tensor<2xf32>):
    model.yield %a : tensor<2xf32>
  }
  // expected-error @+1 {{yielded values ('tensor<2xf32>') do not match ('tensor<3xf32>')}}
  %1 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<3xf32> {
  ^bb0(%a: tensor<2xf32>):
    model.yield %a : tensor<2xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<?xf32>):
    model.yield %a : tensor<?xf32>
  }
  // expected-error @+1 {{region arguments}}
  %1 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<3xf32> {
  ^bb0(%a: tensor<3xf32>):
    model.yield %a : tensor<3xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    model.yield %a : tensor<2xf32>
  }
  // expected-error @+1 {{cannot hold another region}}
  %1 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    model.delegate "b"() : () -> () {
      model.yield
    }
    model.yield %a : tensor<2xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %0 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    model.yield %a : tensor<2xf32>
  }
  // expected-error @+1 {{must end with model.yield}}
  %1 = model.delegate "b"(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    "host.leave"() : () -> ()
  }
  return
}

// -----

func.func @f(%c: tensor<i1>, %x: tensor<2xf32>) {
  %0 = model.if %c : (tensor<i1>) -> tensor<?xf32> {
    model.yield %x : tensor<2xf32>
  } else {
    model.yield %x : tensor<2xf32>
  }
  // expected-error @+1 {{'tensor<2xf32>' should match successor input type #0 'tensor<2xi32>'}}
  %1 = model.if %c : (tensor<i1>) -> tensor<2xi32> {
    // expected-note @+1 {{region branch point}}
    model.yield %x : tensor<2xf32>
  } else {
    model.yield %x : tensor<2xf32>
  }
  return
}

// -----

func.func @f(%n: tensor<i64>, %c: tensor<i1>, %x: tensor<2xf32>) {
  %0:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  // expected-error @+1 {{must yield a condition}}
  %1:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %a, %a : tensor<2xf32>, tensor<2xf32>
  }
  return
}

// -----

func.func @f(%n: tensor<i64>, %c: tensor<i1>, %x: tensor<2xf32>) {
  %0:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  // expected-error @+1 {{a stack needs a first dimension}}
  %1:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<f32>) {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  return
}

// -----

func.func @f(%n: tensor<i64>, %c: tensor<i1>, %x: tensor<2xf32>) {
  %0:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  // expected-error @+1 {{region arguments}}
  %1:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i32>, %a: tensor<2xf32>):
    model.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  return
}

// -----

func.func @f(%n: tensor<i64>, %c: tensor<i1>, %x: tensor<2xf32>) {
  %0:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<?xf32>, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  // expected-error @+2 {{'tensor<2xf32>' should match successor input type #0 'tensor<3xf32>'}}
  // expected-note @+1 {{region branch point}}
  %1:2 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> (tensor<3xf32>, tensor<?x2xf32>) {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  return
}

// -----

model.global @a : tensor<2xf32>
// expected-error @+1 {{needs a static shape that fits in memory}}
model.global @b : tensor<?xf32>

// -----

model.global @a : tensor<2xf32> = dense<1.0> : tensor<2xf32>
// expected-error @+1 {{needs a dense initial value of its own type}}
model.global @b : tensor<2xf32> = dense<1.0> : tensor<3xf32>

// -----

model.global @a : tensor<2xf32>
func.func @f() {
  %0 = model.get_global @a : !model.state<tensor<2xf32>>
  // expected-error @+1 {{names no model.global of}}
  %1 = model.get_global @a : !model.state<tensor<3xf32>>
  return
}

// -----

func.func @too_few_results(%n: tensor<i64>, %c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+2 {{region branch point has 1 operands, but region successor needs 0 inputs}}
  // expected-note @+1 {{region branch point}}
  model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> () {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    model.yield %c, %a : tensor<i1>, tensor<2xf32>
  }
  return
}

// -----

func.func @too_few_yields(%n: tensor<i64>, %c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{region branch point has 0 operands, but region successor needs 1 inputs}}
  %0 = model.loop %n, %c, %x : (tensor<i64>, tensor<i1>, tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%i: tensor<i64>, %a: tensor<2xf32>):
    // expected-note @+1 {{region branch point}}
    model.yield
  }
  return
}

// -----

func.func @no_counter(%n: tensor<i64>, %c: tensor<i1>) {
  // expected-error @+1 {{region arguments}}
  model.loop %n, %c : (tensor<i64>, tensor<i1>) -> () {
    model.yield %c : tensor<i1>
  }
  return
}
