include "model-mlir/Transforms/PassBase.td"

def SpecializeDims : Model_Pass<"specialize-dims"> {
  let summary = "Fixes or bounds the arguments' dynamic dimensions";
  let description = [{
    A name that the model does not have is an error. With `dims=N=4`:

    ```mlir
    func.func @f(%x: tensor<?xf32> {model.dims = [#model.dim<"N">]})
    // becomes
    func.func @f(%x: tensor<4xf32>)
    ```
  }];
  let options = [ListOption<"dims", "dims", "std::string", "NAME=N or NAME=MIN:MAX">];
}

def InlineModelCalls : Model_Pass<"inline-model-calls"> {
  let summary = "Inlines the calls of functions that hold only our operators";
  let description = [{
    A program has no calls. Unlike `--inline`, this leaves a host's functions alone, and keeps the
    bounds and assumptions of the callee as assertions. A recursive call stays.

    ```mlir
    func.func private @f(%a: tensor<4xf32>) { %0 = model.exp %a ... }
    %y = func.call @f(%x)
    // becomes
    %y = model.exp %x
    ```
  }];
}

def InlineDelegates : Model_Pass<"inline-delegates"> {
  let summary = "Puts the operators of each model.delegate back in its place";
  let description = [{
    What a back end had fused or laid out for itself stays so, but its storage and relayouts go.

    ```mlir
    %y = model.delegate "xnnpack"(%x) {
    ^bb0(%a: tensor<4xf32>):
      %0 = model.mul %a, %a
      model.yield %0
    }
    // becomes
    %y = model.mul %x, %x
    ```
  }];
  let options = [Option<"backend", "backend", "std::string", "", "Only this back end's regions">];
}

def FoldShapes : Model_Pass<"fold-shapes"> {
  let summary = "Folds shape arithmetic into constants and compute_shape";
  let description = [{
    Runs the symbolic shape analysis, all canonicalizations and constant folding until nothing
    changes. Types gain the sizes that are proven. Each small integer value becomes a constant, or a
    `compute_shape` over the earliest values that have its dimensions. Reshapes, expands, slices and
    pads that provably do nothing go. Equalities that were learned from the graph are recorded in
    `model.assume`, and the runtime checks them.

    ```mlir
    %y = model.exp %x
    %n = model.compute_shape [d0] of %y[0]
    %m = model.mul %n, %two
    // becomes
    %y = model.exp %x
    %m = model.compute_shape [d0 * 2] of %x[0]
    ```

    A `tensor.dim` of one of our results folds in the same way. The result types of a `func.func` that
    nothing calls gain sizes too, unless it has the attribute `model.keep_signature`.
  }];
  let options = [Model_Switch<"keepSignatures", "keep-signatures",
                              "Give every function that attribute, which the later passes heed too">];
}

def FoldConstants : Model_Pass<"fold-constants"> {
  let summary = "Evaluates operators on constants with the runtime's kernels";
  let description = [{
    An operator is left alone if its result is over 256 KiB and larger than its operands.

    ```mlir
    %c = model.constant dense<4.0>
    %y = model.sqrt %c
    // becomes
    %y = model.constant dense<2.0>
    ```
  }];
}

def LegalizeTypes : Model_Pass<"legalize-types"> {
  let summary = "Computes in f32 what the model computes in f16 or bf16";
  let description = [{
    Nothing is rounded between two such operators.

    ```mlir
    %y = model.exp %x : (tensor<4xf16>) -> tensor<4xf16>
    // becomes
    %wide = model.cast %x : (tensor<4xf16>) -> tensor<4xf32>
    %e = model.exp %wide
    %y = model.cast %e : (tensor<4xf32>) -> tensor<4xf16>
    ```
  }];
  let options = [Model_Switch<"keepWeights", "keep-weights",
                              "Leave weights in 16 bits where the kernel widens them itself">];
}

def ShareWeights : Model_Pass<"share-weights"> {
  let summary = "Merges equal constants, and linear weights that are another constant's transpose";
  let description = [{
    So a language model's tied embedding is stored once.

    ```mlir
    %rows = model.gather %table, %ids
    %y = model.linear %x, %transposed_table {weight_layout = "in_out"}
    // becomes
    %rows = model.gather %table, %ids
    %y = model.linear %x, %table {weight_layout = "out_in"}
    ```
  }];
}

def FuseTransformers : Model_Pass<"fuse-transformers"> {
  let summary = "Recognises norms, GELU, SiLU, gated layers, rotary embedding and attention";
  let description = [{
    It folds shapes before and after, so that the permutes around the fused operators cancel.

    ```mlir
    %gate = model.sigmoid %x
    %y = model.mul %x, %gate
    // becomes
    %y = model.silu %x
    ```
  }];
}

def UpdateInPlace : Model_Pass<"update-in-place"> {
  let summary = "Lets operators name a state, in place of a snapshot of it";
  let description = [{
    A `put` into a snapshot that is then written back becomes `update`, and attention to snapshots
    becomes `cached_attention`. So a step of a language model copies none of its cache.

    ```mlir
    %old = model.read %cache
    %new = model.put %old, %at, %row {axis = 0}
    model.write %cache, %new
    // becomes
    model.update %cache, %at, %row {axis = 0}
    ```
  }];
}

def FoldBatchNorm : Model_Pass<"fold-batch-norm"> {
  let summary = "Folds batch norm, other scales and shifts by channel, and zero padding into convolutions";
  let description = [{
    It leaves the arithmetic on the weights to `--fold-constants`.

    ```mlir
    %c = model.conv %x, %w
    %y = model.mul %c, %scales
    // becomes
    %scaled = model.mul %w, %scales
    %y = model.conv %x, %scaled
    ```
  }];
}

def ChannelsFirst : Model_Pass<"channels-first"> {
  let summary = "Moves convolutions, pooling and the operators between them to channels-first";
  let description = [{
    It is the reverse of `--channels-last`.

    ```mlir
    %y = model.max_pool %x {layout = "channels_last"}
    // becomes
    %a = model.permute %x {perm = array<i64: 0, 3, 1, 2>}
    %b = model.max_pool %a
    %y = model.permute %b {perm = array<i64: 0, 2, 3, 1>}
    ```
  }];
}

def ChannelsLast : Model_Pass<"channels-last"> {
  let summary = "Moves convolutions, pooling and the operators between them to channels-last";
  let description = [{
    Each window operator is wrapped in two permutes. The second then moves past every operator that
    can work in either layout, until it cancels against the next window's first. A shuffle of
    the channels is one of those.

    ```mlir
    %p = model.max_pool %x
    %y = model.tanh %p
    // becomes
    %a = model.permute %x {perm = array<i64: 0, 2, 3, 1>}
    %p = model.max_pool %a {layout = "channels_last"}
    %b = model.tanh %p
    %y = model.permute %b {perm = array<i64: 0, 3, 1, 2>}
    ```
  }];
}

def ConvTransposeToConv : Model_Pass<"conv-transpose-to-conv"> {
  let summary = "Rewrites a transposed convolution over one axis as an ordinary one";
  let description = [{
    The convolution gives each of a stride's phases as channels of its own. With channels last those
    lie in the order of the result, so a reshape and a crop finish it.

    ```mlir
    %y = model.conv_transpose %x, %w {strides = array<i64: 2>, layout = "channels_last"}
    // becomes
    %phases = model.conv %x, %rearranged {strides = array<i64: 1>, layout = "channels_last"}
    %whole = model.reshape %phases, %shape
    %y = model.slice %whole, %start, %end, %step
    ```
  }];
}
