// Operators that map elements to elements, and Python's arithmetic on sizes.

#include "Formulas.h"
#include "Node.h"

#include <cfloat>
#include <numbers>

namespace mlir::model::torch {
namespace {

using Unary = std::function<Value(Node &, Value)>;
using Binary = std::function<Value(Node &, Value, Value)>;

/// PyTorch does not round a number to 16 bits before it computes with it.
DType arithmeticType(Node &n) {
  const bool hasNumber =
      n.argument(0).kind != Argument::Tensor || n.argument(1).kind != Argument::Tensor;
  return hasNumber && contains(kWeightTypes, n.resultType()) ? DType::F32 : n.resultType();
}

std::function<void(Node &)> unary(const Unary &build) {
  return [build](Node &n) { n.output(build(n, n.operand(0, n.resultType()))); };
}

std::function<void(Node &)> binary(const Binary &build) {
  return [build](Node &n) {
    const DType type = arithmeticType(n);
    Value a = n.operand(0, type), b = n.operand(1, type);
    n.output(build(n, a, b));
  };
}

template <typename Op> Value plainUnary(Node &n, Value x) { return n.op<Op>(x); }
template <typename Op> Value plainBinary(Node &n, Value a, Value b) { return n.op<Op>(a, b); }
template <typename Op> Value rounding(Node &n, Value x) {
  return isFloat(dtypeOf(x)) ? n.op<Op>(x) : x;
}

Value scaled(Node &n, Value x, Key factor) {
  const Argument &given = n.argument(factor);
  return !n.has(factor) || (!given.isValue() && given.real == 1)
             ? x
             : n.mul(x, n.operand(factor, dtypeOf(x)));
}

Value add(Node &n, Value a, Value b) {
  return dtypeOf(a) == DType::Bool ? n.op<OrOp>(a, b) : n.add(a, scaled(n, b, "alpha"));
}
Value multiply(Node &n, Value a, Value b) {
  return dtypeOf(a) == DType::Bool ? n.op<AndOp>(a, b) : n.mul(a, b);
}
Value subtract(Node &n, Value a, Value b) { return n.sub(a, scaled(n, b, "alpha")); }

/// a + value * op(b, the third argument)
template <typename Op> Value addCombined(Node &n, Value a, Value b) {
  return n.add(a, scaled(n, n.op<Op>(b, n.operand(2, dtypeOf(a))), "value"));
}

/// It starts from the nearer end, so that both ends are exact.
Value interpolate(Node &n, Value a, Value b) {
  Value weight = n.operand("weight", dtypeOf(a)), isNear = isBelow(n, n.op<AbsOp>(weight), 0.5);
  Value share = n.where(isNear, weight, n.add(weight, -1.0)), start = n.where(isNear, a, b);
  return n.add(start, n.mul(share, n.sub(b, a)));
}

Value truncated(Node &n, Value x) {
  return isFloat(dtypeOf(x)) ? n.where(isBelow(n, x, 0), n.op<CeilOp>(x), n.op<FloorOp>(x)) : x;
}

/// The quotient is taken from the remainder, since 1 / 0.1 rounds up to 10 but holds only 9.
Value floorDivide(Node &n, Value a, Value b) {
  if (!isFloat(dtypeOf(a)))
    return n.op<FloorDivOp>(a, b);
  return n.where(isEqual(n, b, 0), n.div(a, b),
                 n.op<RoundOp>(n.div(n.sub(a, n.op<ModOp>(a, b)), b)));
}

Value divide(Node &n, Value a, Value b) {
  const Text mode = n.text("rounding_mode", "");
  return mode == "floor"   ? floorDivide(n, a, b)
         : mode == "trunc" ? truncated(n, n.div(a, b))
                           : n.div(a, b);
}

Value copySign(Node &n, Value x, Value sign) {
  x = n.op<AbsOp>(x);
  return n.where(isNegative(n, sign), n.op<NegOp>(x), x);
}

/// The other operand stands in for a NaN.
template <typename Op> Value skippingNan(Node &n, Value a, Value b) {
  Value first = n.where(isNan(n, a), b, a);
  return n.op<Op>(first, n.where(isNan(n, b), a, b));
}

Value powerOfTwo(Node &n, Value exponent) {
  return n.op<PowOp>(n.scalarLike(exponent, 2), exponent);
}

/// The least e with |x| < 2^e, in f64. It is 0 where there is none.
Value binaryExponent(Node &n, Value x) {
  x = n.op<AbsOp>(n.cast(x, DType::F64));
  Value near = n.op<RoundOp>(n.mul(n.op<LogOp>(x), std::numbers::log2e));
  Value exponent = n.add(near, n.cast(n.op<LessEqualOp>(powerOfTwo(n, near), x), DType::F64));
  return n.where(isBelow(n, n.op<AbsOp>(exponent), INFINITY), exponent, n.scalarLike(x, 0));
}

void splitExponent(Node &n) {
  Value x = n.operand(0, DType::F64), exponent = binaryExponent(n, x);
  n.output(n.mul(n.div(x, powerOfTwo(n, n.add(exponent, -1))), 0.5));
  n.output(exponent);
}

/// Moves by a little more than half the distance to the neighbour, and rounds.
Value nextAfter(Node &n, Value from, Value to) {
  if (dtypeOf(from) != DType::F32)
    fail("only f32 is supported");
  Value x = n.clamp(n.cast(from, DType::F64), -FLT_MAX, FLT_MAX);
  Value step = n.clamp(n.mul(n.op<AbsOp>(x), 0x1.00001p-24), 0x1p-149, INFINITY);
  step = n.where(isBelow(n, n.op<AbsOp>(from), INFINITY), step, n.scalarLike(x, 0));
  Value moved = n.add(x, n.mul(step, n.cast(n.op<SignOp>(n.sub(to, from)), DType::F64)));
  return n.where(n.op<OrOp>(n.op<EqualOp>(from, to), isNan(n, to)), to, n.cast(moved, DType::F32));
}

Value logAddExp(Node &n, Value a, Value b) {
  Value gap = n.where(n.op<EqualOp>(a, b), n.scalarLike(a, 0), n.op<AbsOp>(n.sub(a, b)));
  return n.add(n.op<MaxOp>(a, b), n.op<Log1pOp>(n.op<ExpOp>(n.op<NegOp>(gap))));
}

Value bounded(Node &n, Value x, double min, double max) {
  if (contains(kWeightTypes, dtypeOf(x)))
    return n.clamp(x, min, max);
  x = min == -INFINITY ? x : n.op<MaxOp>(x, n.scalarLike(x, min));
  return max == INFINITY ? x : n.op<MinOp>(x, n.scalarLike(x, max));
}

Value clamp(Node &n, Value x) {
  const Argument &min = n.argument("min"), &max = n.argument("max");
  if (contains(kWeightTypes, dtypeOf(x)) && !min.isValue() && !max.isValue())
    return n.clamp(x, n.real("min", -INFINITY), n.real("max", INFINITY));
  x = n.has("min") ? n.op<MaxOp>(x, n.operand("min", dtypeOf(x))) : x;
  return n.has("max") ? n.op<MinOp>(x, n.operand("max", dtypeOf(x))) : x;
}

Value elu(Node &n, Value x, double alpha, double scale, double inputScale) {
  if (inputScale == 1)
    return n.mul(n.op<EluOp>(x, alpha), scale);
  return n.mul(n.where(isBelow(n, x, 0), n.mul(n.op<Expm1Op>(n.mul(x, inputScale)), alpha), x),
               scale);
}

Value softplus(Node &n, Value x) {
  const double beta = n.real("beta", 1), threshold = n.real("threshold", 20);
  Value inner = n.mul(x, beta), result = n.div(n.op<SoftplusOp>(inner), n.scalarLike(x, beta));
  // From 20 on, the two agree to the last bit of an f32.
  return threshold >= 20 ? result
                         : n.where(n.op<LessOp>(n.scalarLike(x, threshold), inner), x, result);
}

Value nanToNum(Node &n, Value x) {
  const DType type = dtypeOf(x);
  const double largest = type == DType::F16    ? 65504
                         : type == DType::BF16 ? 0x1.fep127
                         : type == DType::F32  ? std::numeric_limits<float>::max()
                                               : std::numeric_limits<double>::max();
  Value result = n.where(isNan(n, x), n.scalarLike(x, n.real("nan", 0)), x);
  const double high = n.real("posinf", largest), low = n.real("neginf", -largest);
  result = n.where(isEqual(n, x, INFINITY), n.scalarLike(x, high), result);
  result = n.where(isEqual(n, x, -INFINITY), n.scalarLike(x, low), result);
  return isFloat(type) ? result : x;
}

void glu(Node &n) {
  Value x = n.self();
  const int64_t axis = n.axisIn(n.integer("dim", -1), rankOf(x));
  const Dim size = n.dims(x)[axis], half = floorDiv(size, 2);
  Value gate = n.op<SigmoidOp>(n.part(x, axis, half, size));
  n.output(n.mul(n.part(x, axis, 0, half), gate));
}

void where(Node &n) {
  if (n.def.inputs.size() == 1)
    return outputCoordinates(n);
  Value condition = n.operand(0, DType::Bool), onTrue = n.operand(1, n.resultType());
  n.output(n.where(condition, onTrue, n.operand(2, n.resultType())));
}

void addComparisons(Handlers &ops) {
  struct Row {
    Text name;
    Value (*compare)(Node &, Value, Value);
    bool swaps, negates;
  };
  for (Row row :
       {Row{"eq", plainBinary<EqualOp>, false, false}, Row{"ne", plainBinary<EqualOp>, false, true},
        Row{"lt", plainBinary<LessOp>, false, false},
        Row{"le", plainBinary<LessEqualOp>, false, false},
        Row{"gt", plainBinary<LessOp>, true, false},
        Row{"ge", plainBinary<LessEqualOp>, true, false}})
    ops[join({"aten.", row.name})] = ops[join({"_operator.", row.name})] = [row](Node &n) {
      const DType type = comparisonType(n);
      Value result =
          row.compare(n, n.operand(int(row.swaps), type), n.operand(int(!row.swaps), type));
      n.output(row.negates ? n.op<NotOp>(result) : result);
    };
  auto test = [&](Text name, const Unary &build) {
    addAten(ops, {name}, [build](Node &n) {
      n.output(build(n, isFloat(dtypeOf(n.self())) ? n.self() : n.operand(0, DType::F32)));
    });
  };
  test("isfinite", [](Node &n, Value x) { return isBelow(n, n.op<AbsOp>(x), INFINITY); });
  test("isinf", [](Node &n, Value x) { return isEqual(n, n.op<AbsOp>(x), INFINITY); });
  test("isnan", isNan);
  test("isneginf", [](Node &n, Value x) { return isEqual(n, x, -INFINITY); });
  test("signbit", isNegative);
  test("isposinf", [](Node &n, Value x) { return isEqual(n, x, INFINITY); });
}

template <typename Op> void addConnective(Handlers &ops, Text name) {
  addAten(ops, {join({"bitwise_", name}), join({"__", name, "__"})}, binary(plainBinary<Op>));
  addAten(ops, {join({"__i", name, "__"})}, [](Node &n) {
    n.isInPlace = true;
    binary(plainBinary<Op>)(n);
  });
  addAten(ops, {join({"logical_", name})}, [](Node &n) {
    n.output(n.op<Op>(n.operand(0, DType::Bool), n.operand(1, DType::Bool)));
  });
}

void addLogic(Handlers &ops) {
  addConnective<AndOp>(ops, "and");
  addConnective<OrOp>(ops, "or");
  addConnective<XorOp>(ops, "xor");
  addAten(ops, {"bitwise_not"}, unary([](Node &n, Value x) { return n.op<NotOp>(x); }));
  addAten(ops, {"logical_not"}, [](Node &n) { n.output(n.op<NotOp>(n.operand(0, DType::Bool))); });
  addAten(ops, {"bitwise_left_shift", "__lshift__"}, binary(plainBinary<ShiftLeftOp>));
  addAten(ops, {"bitwise_right_shift", "__rshift__"}, binary(plainBinary<ShiftRightOp>));
  addAten(ops, {"where"}, where);
  addAten(ops, {"masked_fill"}, unary([](Node &n, Value x) {
            return n.where(n.tensor("mask"), n.operand("value", dtypeOf(x)), x);
          }));
}

void addFunctions(Handlers &ops) {
  auto function = [&](Text name, const Unary &build) { addAten(ops, {name}, unary(build)); };
  const std::pair<Text, Unary> plain[] = {
      {"abs", plainUnary<AbsOp>},         {"acos", plainUnary<AcosOp>},
      {"acosh", plainUnary<AcoshOp>},     {"asin", plainUnary<AsinOp>},
      {"asinh", plainUnary<AsinhOp>},     {"atan", plainUnary<AtanOp>},
      {"atanh", plainUnary<AtanhOp>},     {"cos", plainUnary<CosOp>},
      {"cosh", plainUnary<CoshOp>},       {"erf", plainUnary<ErfOp>},
      {"exp", plainUnary<ExpOp>},         {"expm1", plainUnary<Expm1Op>},
      {"log", plainUnary<LogOp>},         {"log1p", plainUnary<Log1pOp>},
      {"neg", plainUnary<NegOp>},         {"rsqrt", plainUnary<RsqrtOp>},
      {"sigmoid", plainUnary<SigmoidOp>}, {"silu", plainUnary<SiluOp>},
      {"sin", plainUnary<SinOp>},         {"sinh", plainUnary<SinhOp>},
      {"sqrt", plainUnary<SqrtOp>},       {"tan", plainUnary<TanOp>},
      {"tanh", plainUnary<TanhOp>},       {"ceil", rounding<CeilOp>},
      {"floor", rounding<FloorOp>}};
  for (const auto &[name, build] : plain)
    function(name, build);
  function("angle", [](Node &n, Value x) {
    Value angle = n.mul(n.cast(isBelow(n, x, 0), dtypeOf(x)), std::numbers::pi);
    return n.where(isNan(n, x), x, angle);
  });
  function("deg2rad", [](Node &n, Value x) { return n.mul(x, std::numbers::pi / 180); });
  function("erfc", [](Node &n, Value x) {
    return n.add(n.op<ErfOp>(n.op<NegOp>(n.cast(x, DType::F64))), 1);
  });
  function("exp2", powerOfTwo);
  function("frac", [](Node &n, Value x) { return n.sub(x, truncated(n, x)); });
  addAten(ops, {"frexp"}, splitExponent);
  function("rad2deg", [](Node &n, Value x) { return n.mul(x, 180 / std::numbers::pi); });
  function("log10", [](Node &n, Value x) {
    return n.div(n.op<LogOp>(x), n.scalarLike(x, std::numbers::ln10));
  });
  function("log2", [](Node &n, Value x) {
    return n.div(n.op<LogOp>(x), n.scalarLike(x, std::numbers::ln2));
  });
  function("nan_to_num", nanToNum);
  function("reciprocal", [](Node &n, Value x) { return n.div(n.scalarLike(x, 1), x); });
  function("round", [](Node &n, Value x) {
    if (!isFloat(dtypeOf(x)) || !n.has("decimals"))
      return isFloat(dtypeOf(x)) ? n.op<RoundOp>(x) : x;
    Value factor = n.scalarLike(x, std::pow(10.0, n.real("decimals")));
    return n.div(n.op<RoundOp>(n.mul(x, factor)), factor);
  });
  function("sign", [](Node &n, Value x) {
    Value sign = n.op<SignOp>(x);
    return isFloat(dtypeOf(x)) ? n.where(n.op<EqualOp>(x, x), sign, n.scalarLike(x, 0)) : sign;
  });
  ops["aten.sgn"] = ops.at("aten.sign");
  function("square", [](Node &n, Value x) { return n.mul(x, x); });
  function("trunc", truncated);
}

void addActivations(Handlers &ops) {
  auto function = [&](Text name, const Unary &build) { addAten(ops, {name}, unary(build)); };
  addAten(ops, {"clamp", "clamp_max", "clamp_min", "clip"}, unary(clamp));
  addAten(ops, {"glu"}, glu);
  function("celu", [](Node &n, Value x) {
    return elu(n, x, n.real("alpha", 1), 1, 1 / n.real("alpha", 1));
  });
  function("elu", [](Node &n, Value x) {
    return elu(n, x, n.real("alpha", 1), n.real("scale", 1), n.real("input_scale", 1));
  });
  function("gelu", [](Node &n, Value x) {
    return n.text("approximate", "none") == "tanh" ? n.op<GeluTanhOp>(x) : n.op<GeluOp>(x);
  });
  function("hardsigmoid",
           [](Node &n, Value x) { return n.clamp(n.add(n.mul(x, 1 / 6.0), 0.5), 0, 1); });
  function("hardswish", [](Node &n, Value x) { return n.op<HardSwishOp>(x); });
  function("hardtanh", [](Node &n, Value x) {
    return bounded(n, x, n.real("min_val", -1), n.real("max_val", 1));
  });
  function("leaky_relu",
           [](Node &n, Value x) { return n.op<LeakyReluOp>(x, n.real("negative_slope", 0.01)); });
  function("log_sigmoid",
           [](Node &n, Value x) { return n.op<NegOp>(n.op<SoftplusOp>(n.op<NegOp>(x))); });
  function("mish", [](Node &n, Value x) { return n.mul(x, n.op<TanhOp>(n.op<SoftplusOp>(x))); });
  function("prelu", [](Node &n, Value x) {
    Value slope =
        n.perChannel(n.reshape(n.tensor("weight"), rankOf(x) ? IntList{-1} : IntList()), x);
    Value below = isBelow(n, x, 0);
    return n.where(below, n.mul(x, slope), x);
  });
  function("relu", [](Node &n, Value x) { return bounded(n, x, 0, INFINITY); });
  function("relu6", [](Node &n, Value x) { return bounded(n, x, 0, 6); });
  function("selu",
           [](Node &n, Value x) { return elu(n, x, 1.6732632423543772, 1.0507009873554805, 1); });
  function("softplus", softplus);
  function("threshold", [](Node &n, Value x) {
    Value below = n.op<LessEqualOp>(x, n.operand("threshold", dtypeOf(x)));
    return n.where(below, n.operand("value", dtypeOf(x)), x);
  });
}

void addArithmetic(Handlers &ops) {
  addAten(ops, {"add"}, binary(add));
  addAten(ops, {"arctan2", "atan2"}, binary(atan2));
  addAten(ops, {"copysign"}, binary(copySign));
  addAten(ops, {"fmax"}, binary(skippingNan<MaxOp>));
  addAten(ops, {"fmin"}, binary(skippingNan<MinOp>));
  addAten(ops, {"hypot"}, binary(hypot));
  addAten(ops, {"logaddexp"}, binary(logAddExp));
  addAten(ops, {"nextafter"}, binary(nextAfter));
  addAten(ops, {"div", "divide", "true_divide"}, binary(divide));
  addAten(ops, {"floor_divide"}, binary(floorDivide));
  addAten(ops, {"fmod"}, binary(plainBinary<RemOp>));
  addAten(ops, {"maximum"}, binary(plainBinary<MaxOp>));
  addAten(ops, {"minimum"}, binary(plainBinary<MinOp>));
  addAten(ops, {"mul", "multiply"}, binary(multiply));
  addAten(ops, {"pow"}, binary(plainBinary<PowOp>));
  addAten(ops, {"remainder"}, binary(plainBinary<ModOp>));
  addAten(ops, {"rsub"}, binary([](Node &n, Value a, Value b) { return subtract(n, b, a); }));
  addAten(ops, {"sub", "subtract"}, binary(subtract));
  addAten(ops, {"addcdiv"}, binary(addCombined<DivOp>));
  addAten(ops, {"addcmul"}, binary(addCombined<MulOp>));
  addAten(ops, {"lerp"}, binary(interpolate));
}

/// A symbolic number is a tensor of rank 0, until shapes are folded.
void addPython(Handlers &ops) {
  const std::pair<const char *, const char *> same[] = {{"_operator.add", "add"},
                                                        {"_operator.and_", "bitwise_and"},
                                                        {"_operator.floordiv", "floor_divide"},
                                                        {"_operator.mod", "remainder"},
                                                        {"_operator.mul", "mul"},
                                                        {"_operator.neg", "neg"},
                                                        {"_operator.or_", "bitwise_or"},
                                                        {"_operator.pow", "pow"},
                                                        {"_operator.sub", "sub"},
                                                        {"_operator.truediv", "div"},
                                                        {"torch._sym_sqrt", "sqrt"},
                                                        {"torch.sym_ite", "where"},
                                                        {"torch.sym_max", "maximum"},
                                                        {"torch.sym_min", "minimum"},
                                                        {"torch.sym_not", "logical_not"}};
  for (auto [name, op] : same)
    ops[name] = ops.at(join({"aten.", op}));
  for (const char *name : {"_operator.pos", "math.trunc", "torch.sym_float", "torch.sym_int"})
    ops[name] = [](Node &n) { n.output(n.valueOf(n.argument(0))); };
  ops["math.ceil"] = [](Node &n) { n.output(n.op<CeilOp>(n.operand(0, DType::F64))); };
  ops["math.floor"] = [](Node &n) { n.output(n.op<FloorOp>(n.operand(0, DType::F64))); };
  ops["builtins.round"] = [](Node &n) { n.output(n.op<RoundOp>(n.operand(0, DType::F64))); };
}

} // namespace

/// Within floats or integers, tensors decide before those of rank 0, and those before numbers.
DType comparisonType(Node &n) {
  auto rank = [&](int position) {
    Value value = n.valueOf(n.argument(position));
    const DType type = dtypeOf(value);
    const int kind = isFloat(type) ? 2 : type != DType::Bool;
    const int weight = n.argument(position).kind != Argument::Tensor ? 0 : 1 + (rankOf(value) > 0);
    return std::tuple(kind, weight, byteWidth(type), type);
  };
  const auto [kind, weight, width, type] = std::max(rank(0), rank(1));
  const auto [otherKind, otherWeight, otherWidth, other] = std::min(rank(0), rank(1));
  if (kind == 2 && weight == 0 && otherWeight > 0)
    return DType::F32;
  if (kind == otherKind && weight == otherWeight && width == otherWidth && type != other)
    return kind == 2 ? DType::F32 : DType::I64;
  return type;
}

void addElementwiseOps(Handlers &ops) {
  for (auto *addSome :
       {addActivations, addArithmetic, addComparisons, addFunctions, addLogic, addPython})
    addSome(ops);
}

} // namespace mlir::model::torch
