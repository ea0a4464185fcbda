include "model-mlir/Transforms/PassBase.td"

defvar Model_DeviceLimits = [
  ListOption<"textureLimits", "texture-limits", "int64_t",
             "X,Y,Z: X and Y bound 2D images, and the least of the three each axis of a 3D image; "
             "the default is 16384,16384,2048">,
  Option<"bufferLimit", "buffer-limit", "int64_t", "0",
         "The largest buffer in bytes; the default is 128 MiB">];

def PartitionVulkan : Model_Pass<"partition-vulkan"> {
  let summary = "Outlines the operators that Vulkan takes into model.delegate regions";
  let description = [{
    It leaves out what does not fit the device's limits, and then fuses residuals and activations
    inside the regions.

    ```mlir
    %w = model.constant dense_resource<w>
    %y = model.linear %x, %w
    // becomes
    %y = model.delegate "vulkan"(%x) {
    ^bb0(%a: tensor<1x8xf32>):
      %w = model.constant dense_resource<w>
      %0 = model.linear %a, %w
      model.yield %0
    }
    ```
  }];
  let options = Model_DeviceLimits # [
    ListOption<"allow", "allow", "std::string", "The only operators to take">,
    ListOption<"refuse", "refuse", "std::string", "Operators to leave">,
    Model_Switch<"tag", "tag", "Also do the work of --tag-vulkan and --fuse-vulkan", "true">,
    Model_Prepare, Model_Remarks];
}

def TagVulkan : Model_Pass<"tag-vulkan"> {
  let summary = "Chooses the storage of each value in Vulkan regions, and inserts conversions";
  let description = [{
    Neighbours share a storage where they can, so that the conversions fall on small values.

    ```mlir
    %0 = model.exp %a : (tensor<4x8xf32>) -> tensor<4x8xf32>
    // becomes
    %0 = model.exp %a : (tensor<4x8xf32, #model.vulkan<texture_width>>)
        -> tensor<4x8xf32, #model.vulkan<texture_width>>
    ```
  }];
  let options = Model_DeviceLimits # [
    Option<"prefer", "prefer", "std::string", "",
           "Use buffer, texture_width, texture_height or texture_channels wherever an operator can">];
}

def FuseVulkan : Model_Pass<"fuse-vulkan"> {
  let summary = "Marks the values in tagged Vulkan regions that their readers compute";
  let description = [{
    Chains of elementwise operators become one pass over memory. A linear on a few rows applies the
    RMS norm or the gate before it as it reads, and an update reads through a permutation, a reshape
    and a rotary embedding.

    ```mlir
    %0 = model.exp %a : tensor<8xf32, #model.vulkan<buffer>>
    %1 = model.neg %0 : tensor<8xf32, #model.vulkan<buffer>>
    // becomes
    %0 = model.exp %a : (tensor<8xf32, #model.vulkan<buffer>>) -> tensor<8xf32, #model.vulkan<buffer fused>>
    %1 = model.neg %0 : (tensor<8xf32, #model.vulkan<buffer fused>>) -> tensor<8xf32, #model.vulkan<buffer>>
    ```
  }];
}

def NarrowVulkan : Model_Pass<"narrow-vulkan"> {
  let summary = "Marks the values in tagged Vulkan regions that may be rounded to f16";
  let description = [{
    These are the weights that f16 can hold, the feature maps between convolutions, the results of
    norms, and whatever only products read. Other sums, such as a transformer's residual, stay f32.

    ```mlir
    %w = model.constant dense_resource<w> : tensor<8x8xf32, #model.vulkan<packed_texture>>
    // becomes
    %w = model.constant dense_resource<w> : tensor<8x8xf32, #model.vulkan<packed_texture f16>>
    ```
  }];
}

def CompareAsFloats : Model_Pass<"compare-as-floats"> {
  let summary = "Compares integers with a table of small constants in f32, which is exact";
  let description = [{
    Shaders have no integers, so this lets a device make a mask from a few positions.

    ```mlir
    %mask = model.less_equal %keys, %positions : (tensor<1x64xi64>, tensor<?x1xi64>) -> tensor<?x64xi1>
    // becomes
    %floats = model.cast %positions : (tensor<?x1xi64>) -> tensor<?x1xf32>
    %mask = model.less_equal %table, %floats : (tensor<1x64xf32>, tensor<?x1xf32>) -> tensor<?x64xi1>
    ```
  }];
}
