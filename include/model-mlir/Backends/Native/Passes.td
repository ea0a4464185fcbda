include "model-mlir/Transforms/PassBase.td"

def FuseSeparable : Model_Pass<"fuse-separable"> {
  let summary = "Joins depthwise convolutions on large images with their pointwise neighbours";
  let description = [{
    It does so only where the tensors between them would not stay in the cache.

    ```mlir
    %d = model.conv %x, %depthwise {groups = 96}
    %y = model.conv %d, %pointwise
    // becomes
    %y = model.separable_conv %x, %depthwise project(%pointwise)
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
