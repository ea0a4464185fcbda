// Operators that map elements to elements, with NumPy's broadcasting.

include "model-mlir/Dialect/ModelBase.td"

class Model_UnaryOp<string mnemonic, string text, Type operand = Model_Floats, dag attrs = (ins),
                    list<Trait> traits = []>
    : Model_Op<mnemonic, "unary", [NoMemoryEffect] # traits> {
  let summary = text;
  let arguments = !con((ins operand:$input), attrs);
  let assemblyFormat = Model_UnaryFormat;
  let flags = ["Elementwise"];
}

def Model_AbsOp : Model_UnaryOp<"abs", "Absolute value", Model_Numbers>;
def Model_AcosOp : Model_UnaryOp<"acos", "Inverse cosine">;
def Model_AcoshOp : Model_UnaryOp<"acosh", "Inverse hyperbolic cosine">;
def Model_AsinOp : Model_UnaryOp<"asin", "Inverse sine">;
def Model_AsinhOp : Model_UnaryOp<"asinh", "Inverse hyperbolic sine">;
def Model_AtanOp : Model_UnaryOp<"atan", "Inverse tangent">;
def Model_AtanhOp : Model_UnaryOp<"atanh", "Inverse hyperbolic tangent">;
def Model_CeilOp : Model_UnaryOp<"ceil", "Rounds up">;
def Model_ClampOp : Model_UnaryOp<"clamp", "min(max(x, min), max); ReLU has min = 0", Model_Floats,
                                  Model_Clamp, [Model_IsClamped]>;
def Model_CosOp : Model_UnaryOp<"cos", "Cosine">;
def Model_CoshOp : Model_UnaryOp<"cosh", "Hyperbolic cosine">;
def Model_EluOp : Model_UnaryOp<"elu", "x above zero, otherwise alpha * (exp(x) - 1)", Model_Floats,
                                (ins Model_FloatAttr:$alpha)>;
def Model_ErfOp : Model_UnaryOp<"erf", "The error function">;
def Model_ExpOp : Model_UnaryOp<"exp", "Exponential">;
def Model_Expm1Op : Model_UnaryOp<"expm1", "exp(x) - 1">;
def Model_FloorOp : Model_UnaryOp<"floor", "Rounds down">;
def Model_GeluOp : Model_UnaryOp<"gelu", "x / 2 * (1 + erf(x / sqrt(2)))">;
def Model_GeluTanhOp : Model_UnaryOp<"gelu_tanh", "GELU's approximation by tanh">;
def Model_HardSwishOp : Model_UnaryOp<"hard_swish", "x * clamp(x / 6 + 1 / 2, 0, 1)">;
def Model_LeakyReluOp : Model_UnaryOp<"leaky_relu", "x above zero, otherwise alpha * x",
                                      Model_Floats, (ins Model_FloatAttr:$alpha)>;
def Model_LogOp : Model_UnaryOp<"log", "Natural logarithm">;
def Model_Log1pOp : Model_UnaryOp<"log1p", "log(1 + x)">;
def Model_NegOp : Model_UnaryOp<"neg", "Negation", Model_Numbers>;
def Model_NotOp : Model_UnaryOp<"not", "Logical or bitwise complement", Model_Bits>;
def Model_RoundOp : Model_UnaryOp<"round", "Rounds to the nearest integer, ties to even">;
def Model_RsqrtOp : Model_UnaryOp<"rsqrt", "1 / sqrt(x)">;
def Model_SigmoidOp : Model_UnaryOp<"sigmoid", "1 / (1 + exp(-x))">;
def Model_SignOp : Model_UnaryOp<"sign", "-1, 0 or 1", Model_Numbers>;
def Model_SiluOp : Model_UnaryOp<"silu", "x * sigmoid(x)">;
def Model_SinOp : Model_UnaryOp<"sin", "Sine">;
def Model_SinhOp : Model_UnaryOp<"sinh", "Hyperbolic sine">;
def Model_SoftplusOp : Model_UnaryOp<"softplus", "log(1 + exp(x))">;
def Model_SqrtOp : Model_UnaryOp<"sqrt", "Square root">;
def Model_TanOp : Model_UnaryOp<"tan", "Tangent">;
def Model_TanhOp : Model_UnaryOp<"tanh", "Hyperbolic tangent">;

def Model_CastOp : Model_TableOp<"cast", "cast"> {
  let summary = "Converts to the result's element type";
  let description = "Floats become integers by truncation, saturating, with NaN as zero.";
  let arguments = (ins Model_Tensor:$input);
  let flags = ["Elementwise"];
  let hasFolder = 1;
}

class Model_BinaryOp<string mnemonic, string text, Type operand = Model_Numbers, list<Trait> traits = [],
                     dag attrs = (ins)>
    : Model_Op<mnemonic, "binary", [NoMemoryEffect] # traits> {
  let summary = text;
  let arguments = !con((ins operand:$lhs, operand:$rhs), attrs);
  let assemblyFormat = Model_BinaryFormat;
  let flags = ["Elementwise"];
}

def Model_AddOp : Model_BinaryOp<"add", "Sum; floats are then clamped", Model_Numbers,
                                 [Commutative, Model_IsClamped], Model_Clamp>;
def Model_AndOp : Model_BinaryOp<"and", "Logical or bitwise and", Model_Bits, [Commutative]>;
def Model_DivOp : Model_BinaryOp<"div", "Quotient; that of integers is truncated"> {
  let hasFolder = 1;
}
def Model_FloorDivOp : Model_BinaryOp<"floor_div", "Quotient, rounded down">;
def Model_MaxOp : Model_BinaryOp<"max", "The greater; NaN if either is", Model_Tensor>;
def Model_MinOp : Model_BinaryOp<"min", "The lesser; NaN if either is", Model_Tensor>;
def Model_ModOp : Model_BinaryOp<"mod", "Remainder with the divisor's sign">;
def Model_MulOp : Model_BinaryOp<"mul", "Product", Model_Numbers, [Commutative]> {
  let hasFolder = 1;
}
def Model_OrOp : Model_BinaryOp<"or", "Logical or bitwise or", Model_Bits, [Commutative]>;
def Model_PowOp : Model_BinaryOp<"pow", "Power">;
def Model_RemOp : Model_BinaryOp<"rem", "Remainder with the dividend's sign">;
def Model_ShiftLeftOp : Model_BinaryOp<"shift_left", "Shifts bits left", Model_Integers>;
def Model_ShiftRightOp : Model_BinaryOp<"shift_right", "Shifts bits right", Model_Integers>;
def Model_SubOp : Model_BinaryOp<"sub", "Difference">;
def Model_XorOp : Model_BinaryOp<"xor", "Logical or bitwise exclusive or", Model_Bits, [Commutative]>;
def Model_GatedOp : Model_BinaryOp<"gated", "activation(lhs) * rhs, as in a gated feed-forward layer",
                                   Model_F32, [], (ins Model_OneOf<Model_Activation>:$activation)>;

class Model_CompareOp<string mnemonic, string text, list<Trait> traits = []>
    : Model_BinaryOp<mnemonic, text, Model_Tensor, traits> {
  let shapeRule = "compare";
}

def Model_EqualOp : Model_CompareOp<"equal", "lhs == rhs", [Commutative]>;
def Model_LessOp : Model_CompareOp<"less", "lhs < rhs">;
def Model_LessEqualOp : Model_CompareOp<"less_equal", "lhs <= rhs">;

def Model_WhereOp : Model_Op<"where", "where"> {
  let summary = "condition ? on_true : on_false";
  let arguments = (ins Model_Bools:$condition, Model_Tensor:$on_true, Model_Tensor:$on_false);
  let flags = ["Elementwise"];
}

def Model_ChainOp : Model_Op<"chain", "chain"> {
  let summary = "Several elementwise operators, in one pass over memory";
  let description = [{
    `steps` lists operators with commas, each with the numbers of its operands, as in
    `"mul 0 1, sin 2, add 0 3"`. The inputs are numbered first, and then each step. The last step is
    the result, and all inputs broadcast to it. `leaky_relu` and `elu` take their alpha as a second operand.
    A comparison gives 1 or 0, and `where` takes any number but 0 as true.

    With `epilogue`, the result has the shape of the first input. A linear or a convolution that gives that input, just
    before, then applies the steps to each part of its result while it is in the cache.
  }];
  let arguments = (ins Variadic<Model_F32>:$inputs, StrAttr:$steps, Model_Flag:$epilogue);
}
