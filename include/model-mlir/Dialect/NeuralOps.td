// Matrix products, norms, attention and recurrent layers.

include "model-mlir/Dialect/ModelBase.td"

def Model_MatmulOp : Model_Op<"matmul", "matmul"> {
  let summary = "Matrix product of operands of rank 2 or more, broadcasting the leading dimensions";
  let arguments = (ins Model_Numbers:$lhs, Model_Numbers:$rhs);
}

def Model_AddmmOp : Model_Op<"addmm", "addmm"> {
  let summary = "beta * bias + alpha * (lhs x rhs), on matrices; a beta of 0 ignores the bias";
  let arguments = (ins Model_F32:$bias, Model_F32:$lhs, Model_F32:$rhs,
                       Model_Float<"1.0f">:$alpha, Model_Float<"1.0f">:$beta);
}

def Model_WeightLayout : Model_Choice<"WeightLayout", ["out_in", "in_out"]>;

defvar Model_Weighted = "$input `,` $weight (`,` $bias^)? (`residual` `(` $residual^ `)`)?";

def Model_LinearOp
    : Model_Op<"linear", "linear",
               [NoMemoryEffect, AttrSizedOperandSegments, Model_IsLayer]> {
  let summary = "Multiplies the last dimension by a weight";
  let description = [{
    `clamp(activation(input x weight + bias + residual), min, max)`. The weight is `[out, in]` or
    `[in, out]`, as `weight_layout` says. The bias is `[out]`; the residual has the result's shape.
    With `relaxed`, here and on other products, the operands may be rounded to 16 bits.
  }];
  let arguments = !con((ins Model_F32:$input, Model_Weight:$weight, Optional<Model_F32>:$bias,
                            Optional<Model_F32>:$residual, Model_WeightLayout:$weight_layout),
                       Model_Epilogue, Model_Relaxed);
  let assemblyFormat = Model_Weighted # Model_Ending<"Linear">.format;
}

def Model_BatchNormOp : Model_Op<"batch_norm", "batchNorm"> {
  let summary = "(input - mean) / sqrt(variance + epsilon) * scale + bias, along axis 1";
  let arguments = (ins Model_F32:$input, Model_F32:$scale, Model_F32:$bias, Model_F32:$mean,
                       Model_F32:$variance, Model_FloatAttr:$epsilon);
}

class Model_NormOp<string mnemonic, string text>
    : Model_Op<mnemonic, "norm", [NoMemoryEffect, AttrSizedOperandSegments, Model_IsNorm]> {
  let summary = text;
  let description = "Works along the last dimension, whose size the scale and the bias have.";
  let arguments = (ins Model_F32:$input, Optional<Model_F32>:$scale, Optional<Model_F32>:$bias,
                       Model_FloatAttr:$epsilon);
  let attrStruct = "Norm";
  let assemblyFormat = [{
    $input (`scale` `(` $scale^ `)`)? (`bias` `(` $bias^ `)`)? attr-dict
    `:` functional-type(operands, results)
  }];
}

def Model_LayerNormOp
    : Model_NormOp<"layer_norm", "(x - mean) / sqrt(variance + epsilon) * scale + bias">;
def Model_RmsNormOp : Model_NormOp<"rms_norm", "x / sqrt(mean(x * x) + epsilon) * scale + bias">;

def Model_RotaryEmbeddingOp : Model_Op<"rotary_embedding", "rotaryEmbedding"> {
  let summary = "Rotates pairs of features in each head";
  let description = [{
    The input is `[batch, tokens, heads * width]`; `cos` and `sin` are `[batch or 1, tokens or 1,
    rotated]`. The first `rotated` features of a head become `x * cos + turn(x) * sin`, where `turn`
    maps each pair (a, b) to (-b, a). A pair is two neighbours if `interleaved`, and otherwise one
    feature from each half.
  }];
  let arguments = (ins Model_F32:$input, Model_F32:$cos, Model_F32:$sin, Model_IntAttr:$heads,
                       Model_Flag:$interleaved);
}

def Model_AttentionOp
    : Model_Op<"attention", "attention", [NoMemoryEffect, AttrSizedOperandSegments]> {
  let summary = "softmax(scale * query x key' + mask) x value, for each head";
  let description = [{
    The query is `[batch, tokens, heads * width]`; the key and the value have `kv_heads`, each shared
    by consecutive query heads. The past is `[batch, kv_heads, past, width]`. With one, the operator
    attends to the past and then the new keys, and returns both joined as two more results.

    The mask broadcasts to `[batch, heads, tokens, keys]`. A float mask is added; a boolean one adds
    minus infinity where it is false. A mask of rank 5 is two such along its first axis, and selects:
    a score becomes 0 where the first is 0, even if it is NaN, and then the second is added.

    With `causal`, token i sees keys up to `past + i`. A row that sees nothing has weights of NaN, or
    of zero with `zero_masked_rows`. If that is `"nan"`, so has every row whose weights are NaN.
  }];
  let arguments = (ins Model_F32:$query, Model_F32:$key, Model_F32:$value,
                       Optional<Model_Mask>:$mask, Optional<Model_F32>:$past_key,
                       Optional<Model_F32>:$past_value, Model_IntAttr:$heads, Model_IntAttr:$kv_heads,
                       Model_FloatAttr:$scale, Model_Flag:$causal, Model_OneOf<Model_ZeroRows>:$zero_masked_rows,
                       Model_Flag:$relaxed);
  let version = 2;
  let results = (outs Model_Tensor:$result, Variadic<Model_Tensor>:$present);
  let assemblyFormat = [{
    $query `,` $key `,` $value (`mask` `(` $mask^ `)`)?
    (`past` `(` $past_key^ `,` $past_value `)`)? attr-dict `:` functional-type(operands, results)
  }];
}

def Model_Direction : Model_Choice<"Direction", ["forward", "reverse", "bidirectional"]>;

class Model_RecurrentOp<string mnemonic, string text>
    : Model_Op<mnemonic, mnemonic, [NoMemoryEffect, AttrSizedOperandSegments]> {
  let summary = text;
  let description = [{
    With D directions, G gates in ONNX's order and H hidden features: `projected` is the input's
    projection with its biases, `[steps, batch, D * G * H]`; the recurrent `weight` is
    `[D, G * H, H]`; states are `[D, batch, H]` and default to zero. The first result is
    `[steps, D, batch, H]`, and the last states follow.

    `extra` is an LSTM's peepholes, `[D, 3 * H]`, or a GRU's recurrent bias of the hidden gate,
    `[D, H]`. `variant` couples an LSTM's input and forget gates, or applies a GRU's reset after
    the product. `activations` lists ONNX's names with commas, each with an alpha and a beta.
  }];
  let arguments = (ins Model_F32:$projected, Model_Weight:$weight, Optional<Model_F32>:$hidden,
                       Optional<Model_F32>:$cell, Optional<Model_Indices>:$lengths,
                       Optional<Model_F32>:$extra, Model_OneOf<Model_Direction>:$direction,
                       Model_Float<"INFINITY">:$clip, Model_Flag:$variant,
                       DefaultValuedStrAttr<StrAttr, "">:$activations, Model_FloatList:$alphas,
                       Model_FloatList:$betas, Model_Flag:$relaxed);
  let results = (outs Model_Tensor:$result, Variadic<Model_Tensor>:$states);
  let attrStruct = "Recurrent";
  let assemblyFormat = [{
    $projected `,` $weight (`hidden` `(` $hidden^ `)`)? (`cell` `(` $cell^ `)`)?
    (`lengths` `(` $lengths^ `)`)? (`extra` `(` $extra^ `)`)? attr-dict
    `:` functional-type(operands, results)
  }];
}

def Model_LstmOp : Model_RecurrentOp<"lstm", "The recurrence of a long short-term memory layer">;
def Model_GruOp : Model_RecurrentOp<"gru", "The recurrence of a gated recurrent layer">;
def Model_RnnOp : Model_RecurrentOp<"rnn", "The recurrence of a simple recurrent layer">;

def Model_ConvOp
    : Model_Op<"conv", "conv",
               [NoMemoryEffect, AttrSizedOperandSegments, Model_IsLayer, Model_HasWindow]> {
  let summary = "Convolution over one to three spatial axes";
  let description = [{
    The weight is `[out, in / groups, kernel...]` with channels first, and
    `[out, kernel..., in / groups]` with channels last. The epilogue is that of `model.linear`.
  }];
  let arguments = !con((ins Model_F32:$input, Model_Weight:$weight, Optional<Model_F32>:$bias,
                            Optional<Model_F32>:$residual, Model_Int<1>:$groups),
                       Model_Window, Model_Epilogue, Model_Relaxed);
  let assemblyFormat = Model_Weighted # Model_Ending<"Window">.format;
}

def Model_SeparableConvOp
    : Model_Op<"separable_conv", "separableConv",
               [NoMemoryEffect, AttrSizedOperandSegments, Model_IsLayer, Model_HasWindow]> {
  let summary = "A depthwise convolution with a pointwise one before it, after it, or both";
  let description = [{
    Three of `model.conv` in a row, channels last over two spatial axes, with no whole tensor between
    them. `weight` is `[channels, kernel..., 1]`, `expand` is `[channels, 1, 1, in]` and `project` is
    `[out, 1, 1, channels]`. Each has its own bias and epilogue, and the residual is the projection's.
  }];
  let arguments = !con(
      (ins Model_F32:$input, Model_Weight:$weight, Optional<Model_F32>:$bias,
           Optional<Model_F32>:$residual, Optional<Model_Weight>:$expand,
           Optional<Model_F32>:$expand_bias, Optional<Model_Weight>:$project,
           Optional<Model_F32>:$project_bias),
      Model_Window, Model_Epilogue,
      (ins Model_OneOf<Model_Activation>:$expand_activation, Model_Float<"-INFINITY">:$expand_min,
           Model_Float<"INFINITY">:$expand_max, Model_OneOf<Model_Activation>:$project_activation,
           Model_Float<"-INFINITY">:$project_min, Model_Float<"INFINITY">:$project_max),
      Model_Relaxed);
  let assemblyFormat = [{
    $input `,` $weight (`,` $bias^)? (`residual` `(` $residual^ `)`)? (`expand` `(` $expand^ `)`)?
    (`expand_bias` `(` $expand_bias^ `)`)? (`project` `(` $project^ `)`)?
    (`project_bias` `(` $project_bias^ `)`)?
  }] # Model_Ending<"Window">.format;
}

def Model_ConvTransposeOp
    : Model_Op<"conv_transpose", "convTranspose",
               [NoMemoryEffect, Model_HasWindow]> {
  let summary = "Transposed convolution over one to three spatial axes";
  let description = [{
    The weight is `[in, out / groups, kernel...]` with channels first, and
    `[in, kernel..., out / groups]` with channels last.
  }];
  let arguments = !con((ins Model_F32:$input, Model_Weight:$weight, Optional<Model_F32>:$bias,
                            Model_Int<1>:$groups, Model_IntsAttr:$output_padding), Model_Window);
  let assemblyFormat = "operands" # Model_Ending<"Transposed">.format;
}

class Model_PoolOp<string mnemonic, string text, Type operand>
    : Model_Op<mnemonic, "pool",
               [NoMemoryEffect, Model_IsPool]> {
  let summary = text;
  let arguments = !con((ins operand:$input, Model_IntsAttr:$kernel, Model_Flag:$ceil_mode,
                            Model_Flag:$count_pads), Model_Window);
  let assemblyFormat = "operands" # Model_Ending<"Window">.format;
  let attrStruct = "Pool";
}

def Model_AvgPoolOp : Model_PoolOp<"avg_pool", "The mean of each window", Model_F32>;
def Model_MaxPoolOp : Model_PoolOp<"max_pool", "The greatest element of each window", Model_F32>;
def Model_ArgMaxPoolOp
    : Model_PoolOp<"arg_max_pool", "The flat index of each window's greatest element", Model_F32> {
  let shapeRule = "argPool";
}
