include "model-mlir/Transforms/PassBase.td"

def RecomposeQuantized : Model_Pass<"recompose-quantized"> {
  let summary = "Turns integer sums times their scales into layers on rounded floats";
  let description = [{
    As one float layer, a dynamically quantized one can take its bias and activation as any other does.

    ```mlir
    %bytes, %scale, %zero = model.dynamic_quantize %x
    %sums = model.integer_matmul %bytes, %w, %zero, %w_zero
    %floats = model.cast %sums
    %scales = model.mul %scale, %w_scale
    %y = model.mul %floats, %scales
    // becomes
    %rounded = model.fake_quantize %x {rounding = "per_tensor"}
    %weight = model.dequantize_weight %w, %w_scale
    %y = model.matmul %rounded, %weight
    ```
  }];
}

def QuantizeWeights : Model_Pass<"quantize"> {
  let summary = "Rounds the weights of linears and embeddings and, with calibration, of convolutions";
  let description = [{
    The layers stay float operators until `--fuse-quantized`.

    ```mlir
    %y = model.linear %x, %w
    // becomes
    %rounded = model.fake_quantize %x
    %weight = model.dequantize_weight %integers, %scales
    %y = model.linear %rounded, %weight
    ```
  }];
  let options = [
    Option<"mode", "mode", "std::string", "\"int8\"", "int8 or int4">,
    Option<"groupSize", "group-size", "int64_t", "0", "The int4 weights that share a scale">,
    ListOption<"skip", "skip", "std::string", "The layers to leave out">,
    Option<"calibration", "calibrate", "std::string", "", "A folder of .npy inputs">,
    Model_Switch<"positiveScales", "positive-scales", "Choose no negative scale for int4">];
}

def FuseQuantized : Model_Pass<"fuse-quantized"> {
  let summary = "Turns float operators on dequantized operands into quantized operators";
  let description = [{
    It first moves the conversions past the operators that only rearrange elements.

    ```mlir
    %rounded = model.fake_quantize %x
    %weight = model.dequantize_weight %integers, %scales
    %y = model.linear %rounded, %weight
    // becomes
    %y = model.quantized_linear %x, %integers scale(%scales)
    ```
  }];
  let options = [
    Model_Switch<"weightsOnly", "weights-only", "Form only gathers, and linears whose activations are f32">,
    Model_Switch<"noTables", "no-tables", "Leave elementwise operators on bytes in floats">];
}
