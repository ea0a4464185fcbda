// Resampling, Fourier transforms and random numbers.

include "model-mlir/Dialect/ModelBase.td"

def Model_Interpolation : Model_Choice<"Interpolation", ["nearest", "linear", "cubic"]>;
def Model_Coordinates : Model_Choice<"Coordinates", ["half_pixel", "half_pixel_symmetric",
    "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn",
    "tf_crop_and_resize"]>;
def Model_Rounding : Model_Choice<"Rounding",
    ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]>;
def Model_Aspect : Model_Choice<"Aspect", ["stretch", "not_larger", "not_smaller"]>;

def Model_ResizeOp
    : Model_Op<"resize", "resize",
               [NoMemoryEffect, AttrSizedOperandSegments, Model_HasAxes]> {
  let summary = "Resamples `axes` to given sizes or by given scales, as ONNX's Resize does";
  let description = "With both, the sizes are the result's and the scales place the samples.";
  let version = 2;
  let arguments = (ins Model_F32:$input, Optional<Model_Shape>:$sizes, Optional<Model_F32>:$scales,
                       Optional<Model_F32>:$roi, Model_IntsAttr:$axes,
                       Model_OneOf<Model_Interpolation>:$mode,
                       Model_OneOf<Model_Coordinates>:$coordinates,
                       Model_OneOf<Model_Rounding>:$rounding, Model_OneOf<Model_Aspect>:$aspect,
                       Model_Float<"-0.75f">:$cubic_a, Model_Float<"0.0f">:$extrapolation,
                       Model_Flag:$exclude_outside, Model_Flag:$antialias);
  let readsValues = ["scales"];
  let assemblyFormat = [{
    $input (`sizes` `(` $sizes^ `)`)? (`scales` `(` $scales^ `)`)? (`roi` `(` $roi^ `)`)? attr-dict
    `:` functional-type(operands, results)
  }];
}

def Model_Border : Model_Choice<"Border", ["zeros", "border", "reflection"]>;

def Model_GridSampleOp : Model_Op<"grid_sample", "gridSample"> {
  let summary = "Samples `[batch, channels, spatial...]` at coordinates from -1 to 1";
  let arguments = (ins Model_F32:$input, Model_F32:$grid, Model_OneOf<Model_Interpolation>:$mode,
                       Model_OneOf<Model_Border>:$border, Model_Flag:$align_corners);
}

def Model_RoiAlignOp : Model_Op<"roi_align", "roiAlign"> {
  let summary = "Pools each region of interest to a fixed height and width";
  let arguments = (ins Model_F32:$input, Model_F32:$rois, Model_Indices:$batch_indices,
                       Model_IntAttr:$height, Model_IntAttr:$width, Model_IntAttr:$sampling_ratio, Model_FloatAttr:$scale,
                       Model_Flag:$half_pixel, Model_Flag:$take_max);
}

def Model_DftOp : Model_Op<"dft", "dft"> {
  let summary = "Discrete Fourier transform along an axis";
  let description = [{
    The last dimension holds a real number, or a real and an imaginary part. The signal is cut or
    padded to `length`. `onesided` gives the first half of a real signal's spectrum or, with
    `inverse`, takes it and gives the real signal.
  }];
  let arguments = (ins Model_F32:$input, Model_Shape:$length, Model_IntAttr:$axis, Model_Flag:$inverse,
                       Model_Flag:$onesided);
}

def Model_Distribution : Model_Choice<"Distribution", ["uniform", "normal"]>;

def Model_RandomOp : Model_Op<"random", "random", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "f32 numbers from the instance's generator: uniform in [0, 1), or standard normal";
  let arguments = (ins Model_Shape:$shape, Model_OneOf<Model_Distribution>:$distribution,
                       Model_Int<0>:$seed);
}
