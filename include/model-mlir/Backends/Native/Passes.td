include "model-mlir/Transforms/PassBase.td"

def FuseSeparable : Model_Pass<"fuse-separable"> {
  let summary = "Joins depthwise convolutions with their pointwise neighbours";
  let description = [{
    It does so unless the image is narrow beside the pointwise weight, which is read for every few rows.

    ```mlir
    %d = model.conv %x, %depthwise {groups = 96}
    %y = model.conv %d, %pointwise
    // becomes
    %y = model.separable_conv %x, %depthwise project(%pointwise)
    ```
  }];
}

def FuseChains : Model_Pass<"fuse-chains"> {
  let summary = "Joins elementwise operators on f32, so that they make one pass over memory";
  let description = [{
    An operator joins a chain if it has the shape of the chain's result, and no user outside it. A chain that is the only
    user of a linear or a convolution becomes its `epilogue`, even if it has one step.

    ```mlir
    %0 = model.mul %x, %a
    %1 = model.sin %0
    %y = model.add %x, %1
    // becomes
    %y = model.chain %x, %a {steps = "mul 0 1, sin 2, add 0 3"}
    ```
  }];
}

def NestConcats : Model_Pass<"nest-concats"> {
  let summary = "Makes concatenations of whole tensors, which the runtime then computes in place";
  let description = [{
    Slices that together are their input give way to it, and so do the first parts to an earlier concatenation of them.

    ```mlir
    %ab = model.concat %a, %b
    %y = model.concat %a, %b, %c
    // becomes
    %ab = model.concat %a, %b
    %y = model.concat %ab, %c
    ```
  }];
}

def RelaxProducts : Model_Pass<"relax-products"> {
  let summary = "Lets linears, convolutions, attention and recurrent layers round their operands to 16 bits";
  let description = [{
    This is `--precision=f16` on a CPU. Sums and results stay f32.

    ```mlir
    %y = model.linear %x, %w
    // becomes
    %y = model.linear %x, %w {relaxed = true}
    ```
  }];
}

def NarrowCaches : Model_Pass<"narrow-caches"> {
  let summary = "Keeps key-value caches in f16, in a model that has quantized linears or relaxed attention";
  let description = [{
    A cache is a state that starts as zeros, and that only `model.update` and `model.cached_attention` use.

    ```mlir
    model.global @keys : tensor<1x2x64x8xf32>
    model.update %keys, %at, %new
    // becomes
    model.global @keys : tensor<1x2x64x8xf16>
    %0 = model.cast %new
    model.update %keys, %at, %0
    ```
  }];
}

def NarrowWeights : Model_Pass<"narrow-weights"> {
  let summary = "Stores in 16 bits the weights of linears and embeddings that lose nothing by it";
  let description = [{
    Many checkpoints were trained in bf16 and exported in f32. The kernels widen them in registers.

    ```mlir
    %y = model.linear %x, %w : (tensor<1x64xf32>, tensor<64x64xf32>) -> tensor<1x64xf32>
    // becomes
    %y = model.linear %x, %w : (tensor<1x64xf32>, tensor<64x64xbf16>) -> tensor<1x64xf32>
    ```
  }];
}

def PartitionNative : Model_Pass<"partition-native"> {
  let summary = "Outlines the operators that our own packed kernels take into model.delegate regions";
  let description = [{
    These kernels pack every weight, so `dynamic-linear` leaves those linears to another back end.

    ```mlir
    %w = model.constant dense_resource<w>
    %y = model.linear %x, %w
    // becomes
    %y = model.delegate "native"(%x) {
    ^bb0(%a: tensor<1x8xf32>):
      %w = model.constant dense_resource<w>
      %0 = model.linear %a, %w
      model.yield %0
    }
    ```
  }];
  let options = Model_DynamicLinear # [Model_Prepare, Model_Remarks];
}
