include "model-mlir/Transforms/PassBase.td"

def PteBindDefaults : Model_Pass<"pte-bind-defaults"> {
  let summary = "Makes constants of the arguments that have a default";
  let description = [{
    A method of ExecuTorch cannot leave an input out.

    ```mlir
    func.func @f(%x: tensor<2xf32>, %gain: tensor<f32> {model.default = dense<2.0> : tensor<f32>})
        -> tensor<2xf32> {
      %y = model.mul %x, %gain : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```
  }];
}

def PteHoistSlices : Model_Pass<"pte-hoist-slices"> {
  let summary = "Computes only the rows of a result that are used";
  let description = [{
    A language model needs its last layer's result only for the last token.

    ```mlir
    %all = model.linear %x, %w
    %y = model.slice %all, %start, %end, %step {axes = array<i64: 1>}
    // becomes
    %last = model.slice %x, %start, %end, %step {axes = array<i64: 1>}
    %y = model.linear %last, %w
    ```
  }];
}

def PteDecompose : Model_Pass<"pte-decompose"> {
  let summary = "Takes apart the fused operators that ExecuTorch lacks";
  let description = [{
    The pieces are chosen so that XNNPACK takes them all, and a transformer's layer stays one region.

    ```mlir
    %y = model.silu %x
    // becomes
    %gate = model.sigmoid %x
    %y = model.mul %x, %gate
    ```
  }];
}

def PteLegalize : Model_Pass<"pte-legalize"> {
  let summary = "Rewrites operators into the forms that XNNPACK's delegate or ATen's kernels take";
  let description = [{
    An operator that has no such form gets the reason in `pte.refusal`, so that the translator can
    list all of them at once.

    ```mlir
    %y = model.max_pool %x {kernel = array<i64: 2>}
    // becomes
    %image = model.unsqueeze %x {axes = array<i64: 2>}
    %pooled = model.max_pool %image {kernel = array<i64: 1, 2>}
    %y = model.squeeze %pooled {axes = array<i64: 2>}
    ```
  }];
  let options = [Model_Switch<"xnnpack", "xnnpack", "Whether --pte-partition-xnnpack follows", "true">];
}

def PtePartitionXnnpack : Model_Pass<"pte-partition-xnnpack"> {
  let summary = "Outlines the operators that ExecuTorch's XNNPACK delegate takes";
  let description = [{
    That delegate frees its constants once it has loaded, so a region owns only those that it packs.

    ```mlir
    %w = model.constant dense_resource<w>
    %y = model.linear %x, %w
    // becomes
    %y = model.delegate "xnnpack"(%x) {
    ^bb0(%a: tensor<1x8xf32>):
      %w = model.constant dense_resource<w>
      %0 = model.linear %a, %w
      model.yield %0
    }
    ```
  }];
  let options = Model_DynamicLinear # [Model_Remarks];
}

def PteBoundShapes : Model_Pass<"pte-bound-shapes"> {
  let summary = "Records the greatest sizes of dynamic results";
  let description = [{
    ExecuTorch plans its memory ahead. For an `%x` of at most 8 elements:

    ```mlir
    %y = model.concat %x, %x {axis = 0}
    // becomes
    %y = model.concat %x, %x {axis = 0, pte.bounds = [array<i64: 16>]}
    ```
  }];
}

def PteLowerToAten : Model_Pass<"pte-lower-to-aten"> {
  let summary = "Turns the operators outside the delegates into calls to ExecuTorch's kernels";
  let description = [{
    A call's `args` lists every argument of the kernel before its outputs, with `unit` for None.

    ```mlir
    %y = model.add %a, %b
    // becomes
    %y = model.custom "aten::add.out"(%a, %b) {args = [#model.operand<0>, #model.operand<1>, 1]}
    ```
  }];
}

def PteMatchSignature : Model_Pass<"pte-match-signature"> {
  let summary = "Checks a method's inputs, and orders them and its results as ExecuTorch does";
  let description = [{
    ExecuTorch's runtime knows an input only by its greatest sizes, so the method checks the rest itself.

    ```mlir
    func.func @f(%x: tensor<?xf32> {model.dims = [#model.dim<"N" min 2 max 8>]})
    // becomes
    %size = model.custom "aten::sym_size.int"(%x) {args = [#model.operand<0>, 0]}
    ...
    model.assert %holds {message = "a size is below its bound"}
    ```
  }];
}
