// Operators on quantized weights and activations.
//
// A quantized weight is three operands, `weight`, `scale` and an optional `zero`, and stands for
// `(integer - zero) * scale`. Its first axis has the rows: the output features or channels.
//
// - With 8 `bits`, `weight` is i8, `[rows, features]`, or of higher rank for a convolution.
// - With 4, 5 or 6, it is ui8, `[rows, ceil(features * bits / 8)]`. A row is one stream of bits,
//   from the lowest of its first byte, and each integer is raised by half its range to be unsigned.
//   Bits left over are ignored. With 5 or 6, `group_size` is a multiple of 32.
// - Each `group_size` features of a row share a scale, and the last group may be short. A
//   `group_size` of 0 stands for the whole row. `scale` is `[rows, groups]`, and may be negative.
// - `zero` is i8, with the shape of `scale`. Without it the weight is symmetric.
//
// A statically quantized activation is a tensor of i8 or ui8. The operators that read or write it
// say what it stands for with a `!quant.uniform` type, where `f32` means that it is not quantized.

include "model-mlir/Dialect/ModelBase.td"

def Model_Bytes : Model_TensorOf<"kByteTypes", "i8 or ui8">;
def Model_I8 : Model_TensorOf<"kI8Type", "i8">;
def Model_F32OrBytes : Model_TensorOf<"kF32OrByteTypes", "f32, i8 or ui8">;

def Model_UniformAttr : Attr<CPred<"::mlir::model::toUniform($_self).has_value()">,
                             "f32, or a uniform quantized type of i8 or u8 over f32"> {
  let storageType = "::mlir::TypeAttr";
  let returnType = "::mlir::Type";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::mlir::TypeAttr::get($0 ? $0 : ::mlir::Type($_builder.getF32Type()))";
}
def Model_UniformOrF32 : DefaultValuedAttr<Model_UniformAttr, "::mlir::Type()">;

def Model_InputRounding : Model_Choice<"InputRounding", ["per_row", "per_tensor", "none"]>;

defvar Model_Grouping = (ins Model_Int<8>:$bits, Model_Int<0>:$group_size);
defvar Model_RoundedInput = (ins Model_OneOf<Model_InputRounding>:$rounding,
                                 Model_Int<0>:$input_group);

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

def Model_QuantizeOp : Model_Op<"quantize", "quantize"> {
  let summary = "round(x / scale) + zero point, with ties to even, saturating";
  let arguments = (ins Model_F32:$input, Model_UniformAttr:$result_type);
  let flags = ["Elementwise"];
}

def Model_DequantizeOp : Model_Op<"dequantize", "dequantize"> {
  let summary = "(x - zero point) * scale";
  let arguments = (ins Model_Bytes:$input, Model_UniformAttr:$input_type);
  let flags = ["Elementwise"];
}

def Model_DynamicQuantizeOp : Model_Op<"dynamic_quantize", "dynamicQuantize"> {
  let summary = "Quantizes to ui8 over the range that the elements and zero span";
  let arguments = (ins Model_F32:$input);
  let results = (outs Model_Tensor:$result, Model_Tensor:$scale, Model_Tensor:$zero);
}

def Model_FakeQuantizeOp : Model_Op<"fake_quantize", "fakeQuantize"> {
  let summary = "Rounds floats to 8 bits, over ranges that it finds in them";
  let description = [{
    `per_tensor` is `model.dynamic_quantize` and back. `per_row` does the same to each row of the
    last axis or, given an `input_group`, rounds each group of so many features to multiples of its
    greatest magnitude over 127.
  }];
  let arguments = !con((ins Model_F32:$input), Model_RoundedInput);
}

def Model_DequantizeWeightOp : Model_Op<"dequantize_weight", "dequantizeWeight"> {
  let summary = "The floats that a quantized weight stands for; it is never folded";
  let description = "`features` is the size of the result's last axis.";
  let arguments = !con((ins Model_Bytes:$weight, Model_Weight:$scale, Optional<Model_I8>:$zero,
                            Model_IntAttr:$features), Model_Grouping);
}

//===----------------------------------------------------------------------===//
// Layers with a quantized weight
//===----------------------------------------------------------------------===//

def Model_QuantizedGatherOp : Model_Op<"quantized_gather", "quantizedGather"> {
  let summary = "Selects rows of a quantized matrix, as f32; negative indices count from the end";
  let arguments = !con((ins Model_Indices:$indices, Model_Bytes:$weight, Model_Weight:$scale,
                            Optional<Model_I8>:$zero, Model_IntAttr:$features), Model_Grouping);
}

class Model_QuantizedLayer<string mnemonic, string rule, dag attrs, list<Trait> traits = []>
    : Model_Op<mnemonic, rule, [NoMemoryEffect, AttrSizedOperandSegments, Model_IsLayer] # traits> {
  let arguments = !con((ins Model_F32OrBytes:$input, Model_Bytes:$weight, Optional<Model_F32>:$bias,
                            Optional<Model_F32OrBytes>:$residual, Model_Weight:$scale,
                            Optional<Model_I8>:$zero),
                       attrs, Model_Epilogue,
                       (ins Model_UniformOrF32:$input_type, Model_UniformOrF32:$residual_type,
                            Model_UniformOrF32:$result_type));
  let assemblyFormat = [{
    $input `,` $weight (`,` $bias^)? (`residual` `(` $residual^ `)`)? `scale` `(` $scale `)`
    (`zero` `(` $zero^ `)`)? attr-dict `:` functional-type(operands, results)
  }];
}

def Model_QuantizedLinearOp : Model_QuantizedLayer<"quantized_linear", "quantizedLinear",
                                                   !con(Model_Grouping, Model_RoundedInput)> {
  let summary = "`model.linear` with a quantized `[out, in]` weight";
  let description = [{
    An f32 input is rounded as by `model.fake_quantize`, and the sums are then taken in integers. A
    back end may round `per_row` in groups of its own. Where the weight has groups, the input is f32
    and is either not rounded or rounded in the same groups, whose size is then a multiple of 8.
  }];
}

def Model_QuantizedConvOp
    : Model_QuantizedLayer<"quantized_conv", "quantizedConv",
                           !con((ins Model_Int<1>:$groups), Model_Window), [Model_HasWindow]> {
  let summary = "`model.conv`, channels last, with an 8-bit weight that has a scale for each row";
  let description = "An f32 input is rounded `per_tensor`, as by `model.fake_quantize`.";
}

//===----------------------------------------------------------------------===//
// Between the layers
//===----------------------------------------------------------------------===//

class Model_QuantizedBinaryOp<string mnemonic, string text>
    : Model_Op<mnemonic, "quantizedBinary",
               [NoMemoryEffect, Model_IsClamped]> {
  let summary = text;
  let arguments = !con((ins Model_Bytes:$lhs, Model_Bytes:$rhs, Model_UniformAttr:$lhs_type,
                            Model_UniformAttr:$rhs_type, Model_UniformAttr:$result_type),
                       Model_Clamp);
  let attrStruct = "QuantizedBinary";
  let flags = ["Elementwise"];
}

def Model_QuantizedAddOp : Model_QuantizedBinaryOp<"quantized_add", "Sum, clamped and quantized">;
def Model_QuantizedMulOp
    : Model_QuantizedBinaryOp<"quantized_mul", "Product, clamped and quantized">;

def Model_LookupOp : Model_Op<"lookup", "lookup"> {
  let summary = "Maps each byte, read as unsigned, through a table of 256";
  let arguments = (ins Model_Bytes:$input, Model_Bytes:$table);
}

class Model_QuantizedPoolOp<string mnemonic, string text>
    : Model_Op<mnemonic, "quantizedPool",
               [NoMemoryEffect, Model_IsPool]> {
  let summary = text;
  let arguments = !con((ins Model_Bytes:$input, Model_IntsAttr:$kernel, Model_Flag:$ceil_mode,
                            Model_Flag:$count_pads), Model_Window,
                       (ins Model_UniformAttr:$input_type, Model_UniformAttr:$result_type));
  let attrStruct = "QuantizedPool";
}

def Model_QuantizedAvgPoolOp
    : Model_QuantizedPoolOp<"quantized_avg_pool", "`model.avg_pool`, channels last">;
def Model_QuantizedMaxPoolOp
    : Model_QuantizedPoolOp<"quantized_max_pool", "`model.max_pool`, channels last">;

def Model_QuantizedMeanOp : Model_Op<"quantized_mean", "quantizedMean"> {
  let summary = "The mean over the axes from `first` up to, but without, `last`; each keeps size 1";
  let arguments = (ins Model_Bytes:$input, Model_IntAttr:$first, Model_IntAttr:$last,
                       Model_UniformAttr:$input_type, Model_UniformAttr:$result_type);
}

//===----------------------------------------------------------------------===//
// Exact integer sums
//===----------------------------------------------------------------------===//

def Model_IntegerMatmulOp : Model_Op<"integer_matmul", "integerMatmul"> {
  let summary = "`model.matmul` of `lhs - lhs_zero` and `rhs - rhs_zero`, in i32";
  let description = [{
    A zero point has its operand's element type and rank, and broadcasts to it, with size 1 along
    the axis that is summed.
  }];
  let arguments = (ins Model_Bytes:$lhs, Model_Bytes:$rhs, Model_Bytes:$lhs_zero,
                       Model_Bytes:$rhs_zero);
}

def Model_IntegerConvOp
    : Model_Op<"integer_conv", "integerConv",
               [NoMemoryEffect, Model_HasWindow]> {
  let summary = "`model.conv`, channels last, of `input - input_zero` and `weight - weight_zero`";
  let description = [{
    The result is i32. A zero point has its operand's element type. That of the input is a scalar,
    and that of the weight is `[out]`.
  }];
  let arguments = !con((ins Model_Bytes:$input, Model_Bytes:$weight, Model_Bytes:$input_zero,
                            Model_Bytes:$weight_zero, Model_Int<1>:$groups), Model_Window);
}
