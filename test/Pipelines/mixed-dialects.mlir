// RUN: model-opt --allow-unregistered-dialect --model-pipeline=backends=xnnpack %s | FileCheck %s
// RUN: model-opt --allow-unregistered-dialect --model-pipeline=backends=native %s | FileCheck %s
// RUN: model-opt --allow-unregistered-dialect --model-pipeline=backends=vulkan %s | FileCheck %s

!x = tensor<8x64xf32>
!w = tensor<64x64xf32>

// Operators with effects keep their order, and those without stay unfolded and are kept if unused.
// CHECK-LABEL: @effects
// CHECK: arith.addi
// CHECK: memref.store
// CHECK: model.linear
// CHECK: "host.filter"
// CHECK: memref.load
// CHECK: model.linear
// CHECK: "host.log"
// CHECK: memref.store
func.func @effects(%x: !x, %cell: memref<f32>, %a: f32) -> !x {
  %one = arith.constant 1 : i32
  %unused = arith.addi %one, %one : i32
  %w = model.constant dense<0.5> : !w
  memref.store %a, %cell[] : memref<f32>
  %0 = model.matmul %x, %w : (!x, !w) -> !x
  %1 = "host.filter"(%0) : (!x) -> !x
  %b = memref.load %cell[] : memref<f32>
  %2 = model.matmul %1, %w : (!x, !w) -> !x
  "host.log"(%2) : (!x) -> ()
  memref.store %b, %cell[] : memref<f32>
  return %2 : !x
}

// A value that goes round through another dialect's operator splits the region.
// CHECK-LABEL: @detour
// CHECK: model.delegate
// CHECK: model.yield
// CHECK: scf.for
// CHECK: tensor.insert
// CHECK: scf.yield
// CHECK: model.delegate
func.func @detour(%x: !x, %n: index, %a: f32) -> !x {
  %w = model.constant dense<0.5> : !w
  %0 = model.matmul %x, %w : (!x, !w) -> !x
  %1 = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> !x {
    %next = tensor.insert %a into %0[%i, %i] : !x
    scf.yield %next : !x
  }
  %2 = model.matmul %1, %w : (!x, !w) -> !x
  %3 = model.add %2, %0 : (!x, !x) -> !x
  return %3 : !x
}

// Other dialects see the types that they were given, however much more is known.
// CHECK-LABEL: @types
// CHECK: "host.log"(%{{.*}}) : (tensor<?x?xf32>) -> ()
func.func @types(%x: !x) {
  %0 = model.neg %x : (!x) -> tensor<?x?xf32>
  "host.log"(%0) : (tensor<?x?xf32>) -> ()
  return
}

// CHECK-LABEL: @blocks
// CHECK: "host.jump"
// CHECK: model.linear
func.func @blocks(%x: !x) -> !x {
  %w = model.constant dense<0.5> : !w
  "host.jump"()[^next] : () -> ()
^next:
  %0 = model.matmul %x, %w : (!x, !w) -> !x
  return %0 : !x
}

// CHECK: func.func private @declared(i32)
func.func private @declared(i32)
