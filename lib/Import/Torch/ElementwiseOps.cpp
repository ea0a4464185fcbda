// Operators that map elements to elements, and Python's arithmetic on sizes.

#include "Node.h"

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

/// The type that the first two arguments are compared in. Within floats or integers, tensors decide
/// before those of rank 0, and those before numbers.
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

Binary named(const char *op) {
  return [op](Node &n, Value a, Value b) { return n.op(op, {a, b}); };
}

Value isBelow(Node &n, Value x, double bound) { return n.op("less", {x, n.scalarLike(x, bound)}); }
Value isNan(Node &n, Value x) { return n.op("not", n.op("equal", {x, x})); }
Value isEqual(Node &n, Value x, double value) { return n.op("equal", {x, n.scalarLike(x, value)}); }

Value scaled(Node &n, Value x, Key factor) {
  const Argument &given = n.argument(factor);
  return !n.has(factor) || (!given.isValue() && given.real == 1)
             ? x
             : n.mul(x, n.operand(factor, dtypeOf(x)));
}

Value add(Node &n, Value a, Value b) {
  return dtypeOf(a) == DType::Bool ? n.op("or", {a, b}) : n.add(a, scaled(n, b, "alpha"));
}
Value multiply(Node &n, Value a, Value b) {
  return n.op(dtypeOf(a) == DType::Bool ? "and" : "mul", {a, b});
}
Value subtract(Node &n, Value a, Value b) { return n.sub(a, scaled(n, b, "alpha")); }

/// It starts from the nearer end, so that both ends are exact.
Value interpolate(Node &n, Value a, Value b) {
  Value weight = n.operand("weight", dtypeOf(a)), isNear = isBelow(n, n.op("abs", weight), 0.5);
  Value share = n.where(isNear, weight, n.add(weight, -1.0)), start = n.where(isNear, a, b);
  return n.add(start, n.mul(share, n.sub(b, a)));
}

Value truncated(Node &n, Value x) {
  return isFloat(dtypeOf(x)) ? n.where(isBelow(n, x, 0), n.op("ceil", x), n.op("floor", x)) : x;
}

/// The quotient is taken from the remainder, since 1 / 0.1 rounds up to 10 but holds only 9.
Value floorDivide(Node &n, Value a, Value b) {
  if (!isFloat(dtypeOf(a)))
    return n.op("floor_div", {a, b});
  return n.where(isEqual(n, b, 0), n.div(a, b),
                 n.op("round", n.div(n.sub(a, n.op("mod", {a, b})), b)));
}

Value divide(Node &n, Value a, Value b) {
  const Text rounding = n.text("rounding_mode", "");
  return rounding == "floor"   ? floorDivide(n, a, b)
         : rounding == "trunc" ? truncated(n, n.div(a, b))
                               : n.div(a, b);
}

Value atan2(Node &n, Value y, Value x) {
  // The reciprocal tells -0 from 0.
  auto isNegative = [&](Value v) {
    return n.op("or", {isBelow(n, v, 0), isBelow(n, n.div(n.scalarLike(v, 1), v), 0)});
  };
  Value angle =
      n.op("atan", n.where(n.op("and", {isEqual(n, y, 0), isEqual(n, x, 0)}), y, n.div(y, x)));
  Value turn =
      n.where(isNegative(y), n.scalarLike(y, -std::numbers::pi), n.scalarLike(y, std::numbers::pi));
  return n.where(isNegative(x), n.add(angle, turn), angle);
}

Value bounded(Node &n, Value x, double min, double max) {
  if (contains(kWeightTypes, dtypeOf(x)))
    return n.clamp(x, min, max);
  x = min == -INFINITY ? x : n.op("max", {x, n.scalarLike(x, min)});
  return max == INFINITY ? x : n.op("min", {x, n.scalarLike(x, max)});
}

Value clamp(Node &n, Value x) {
  const Argument &min = n.argument("min"), &max = n.argument("max");
  if (contains(kWeightTypes, dtypeOf(x)) && !min.isValue() && !max.isValue())
    return n.clamp(x, n.real("min", -INFINITY), n.real("max", INFINITY));
  x = n.has("min") ? n.op("max", {x, n.operand("min", dtypeOf(x))}) : x;
  return n.has("max") ? n.op("min", {x, n.operand("max", dtypeOf(x))}) : x;
}

Value elu(Node &n, Value x, double alpha, double scale, double inputScale) {
  if (inputScale == 1)
    return n.mul(n.op("elu", x, {{"alpha", alpha}}), scale);
  return n.mul(n.where(isBelow(n, x, 0), n.mul(n.op("expm1", n.mul(x, inputScale)), alpha), x),
               scale);
}

Value softplus(Node &n, Value x) {
  const double beta = n.real("beta", 1), threshold = n.real("threshold", 20);
  Value inner = n.mul(x, beta), result = n.div(n.op("softplus", inner), n.scalarLike(x, beta));
  // From 20 on, the two agree to the last bit of an f32.
  return threshold >= 20 ? result
                         : n.where(n.op("less", {n.scalarLike(x, threshold), inner}), x, result);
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
  Value gate = n.op("sigmoid", n.part(x, axis, half, size));
  n.output(n.mul(n.part(x, axis, 0, half), gate));
}

void where(Node &n) {
  Value condition = n.operand(0, DType::Bool), onTrue = n.operand(1, n.resultType());
  n.output(n.where(condition, onTrue, n.operand(2, n.resultType())));
}

void addComparisons(Handlers &ops) {
  struct Row {
    Text name;
    const char *op;
    bool swaps, negates;
  };
  for (Row row : {Row{"eq", "equal", false, false}, Row{"ne", "equal", false, true},
                  Row{"lt", "less", false, false}, Row{"le", "less_equal", false, false},
                  Row{"gt", "less", true, false}, Row{"ge", "less_equal", true, false}})
    ops[join({"aten.", row.name})] = ops[join({"_operator.", row.name})] = [row](Node &n) {
      const DType type = comparisonType(n);
      Value result =
          n.op(row.op, {n.operand(int(row.swaps), type), n.operand(int(!row.swaps), type)});
      n.output(row.negates ? n.op("not", result) : result);
    };
  auto test = [&](Text name, const Unary &build) {
    addAten(ops, {name}, [build](Node &n) {
      n.output(build(n, isFloat(dtypeOf(n.self())) ? n.self() : n.operand(0, DType::F32)));
    });
  };
  test("isfinite", [](Node &n, Value x) { return isBelow(n, n.op("abs", x), INFINITY); });
  test("isinf", [](Node &n, Value x) { return isEqual(n, n.op("abs", x), INFINITY); });
  test("isnan", isNan);
  test("isneginf", [](Node &n, Value x) { return isEqual(n, x, -INFINITY); });
  test("isposinf", [](Node &n, Value x) { return isEqual(n, x, INFINITY); });
}

void addLogic(Handlers &ops) {
  for (const char *op : {"and", "or", "xor"}) {
    addAten(ops, {join({"bitwise_", op}), join({"__", op, "__"})}, binary(named(op)));
    addAten(ops, {join({"__i", op, "__"})}, [op](Node &n) {
      n.isInPlace = true;
      binary(named(op))(n);
    });
    addAten(ops, {join({"logical_", op})}, [op](Node &n) {
      n.output(n.op(op, {n.operand(0, DType::Bool), n.operand(1, DType::Bool)}));
    });
  }
  addAten(ops, {"bitwise_not"}, unary([](Node &n, Value x) { return n.op("not", x); }));
  addAten(ops, {"logical_not"}, [](Node &n) { n.output(n.op("not", n.operand(0, DType::Bool))); });
  addAten(ops, {"bitwise_left_shift", "__lshift__"}, binary(named("shift_left")));
  addAten(ops, {"bitwise_right_shift", "__rshift__"}, binary(named("shift_right")));
  addAten(ops, {"where"}, where);
  addAten(ops, {"masked_fill"}, unary([](Node &n, Value x) {
            return n.where(n.tensor("mask"), n.operand("value", dtypeOf(x)), x);
          }));
}

void addFunctions(Handlers &ops) {
  auto function = [&](Text name, const Unary &build) { addAten(ops, {name}, unary(build)); };
  for (const char *op : {"abs",     "acos", "acosh", "asin",  "asinh", "atan",  "atanh", "cos",
                         "cosh",    "erf",  "exp",   "expm1", "log",   "log1p", "neg",   "rsqrt",
                         "sigmoid", "silu", "sin",   "sinh",  "sqrt",  "tan",   "tanh"})
    function(op, [op](Node &n, Value x) { return n.op(op, x); });
  for (const char *op : {"ceil", "floor"})
    function(op, [op](Node &n, Value x) { return isFloat(dtypeOf(x)) ? n.op(op, x) : x; });
  function("exp2", [](Node &n, Value x) { return n.op("pow", {n.scalarLike(x, 2), x}); });
  function("log10", [](Node &n, Value x) {
    return n.div(n.op("log", x), n.scalarLike(x, std::numbers::ln10));
  });
  function("log2", [](Node &n, Value x) {
    return n.div(n.op("log", x), n.scalarLike(x, std::numbers::ln2));
  });
  function("nan_to_num", nanToNum);
  function("reciprocal", [](Node &n, Value x) { return n.div(n.scalarLike(x, 1), x); });
  function("round", [](Node &n, Value x) {
    if (!isFloat(dtypeOf(x)) || !n.has("decimals"))
      return isFloat(dtypeOf(x)) ? n.op("round", x) : x;
    Value factor = n.scalarLike(x, std::pow(10.0, n.real("decimals")));
    return n.div(n.op("round", n.mul(x, factor)), factor);
  });
  function("sign", [](Node &n, Value x) {
    Value sign = n.op("sign", x);
    return isFloat(dtypeOf(x)) ? n.where(n.op("equal", {x, x}), sign, n.scalarLike(x, 0)) : sign;
  });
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
    return n.op(n.text("approximate", "none") == "tanh" ? "gelu_tanh" : "gelu", x);
  });
  function("hardsigmoid",
           [](Node &n, Value x) { return n.clamp(n.add(n.mul(x, 1 / 6.0), 0.5), 0, 1); });
  function("hardswish", [](Node &n, Value x) { return n.op("hard_swish", x); });
  function("hardtanh", [](Node &n, Value x) {
    return bounded(n, x, n.real("min_val", -1), n.real("max_val", 1));
  });
  function("leaky_relu", [](Node &n, Value x) {
    return n.op("leaky_relu", x, {{"alpha", n.real("negative_slope", 0.01)}});
  });
  function("log_sigmoid",
           [](Node &n, Value x) { return n.op("neg", n.op("softplus", n.op("neg", x))); });
  function("mish", [](Node &n, Value x) { return n.mul(x, n.op("tanh", n.op("softplus", x))); });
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
    Value below = n.op("less_equal", {x, n.operand("threshold", dtypeOf(x))});
    return n.where(below, n.operand("value", dtypeOf(x)), x);
  });
}

void addArithmetic(Handlers &ops) {
  addAten(ops, {"add"}, binary(add));
  addAten(ops, {"atan2"}, binary(atan2));
  addAten(ops, {"div", "divide", "true_divide"}, binary(divide));
  addAten(ops, {"floor_divide"}, binary(floorDivide));
  addAten(ops, {"fmod"}, binary(named("rem")));
  addAten(ops, {"maximum"}, binary(named("max")));
  addAten(ops, {"minimum"}, binary(named("min")));
  addAten(ops, {"mul", "multiply"}, binary(multiply));
  addAten(ops, {"pow"}, binary(named("pow")));
  addAten(ops, {"remainder"}, binary(named("mod")));
  addAten(ops, {"rsub"}, binary([](Node &n, Value a, Value b) { return subtract(n, b, a); }));
  addAten(ops, {"sub", "subtract"}, binary(subtract));
  for (const char *op : {"mul", "div"})
    addAten(ops, {join({"addc", op})}, binary([op](Node &n, Value a, Value b) {
              return n.add(a, scaled(n, n.op(op, {b, n.operand(2, dtypeOf(a))}), "value"));
            }));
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
  for (const char *name : {"math.ceil", "math.floor", "builtins.round"})
    ops[name] = [op = StringRef(name).split('.').second](Node &n) {
      n.output(n.op(op, n.operand(0, DType::F64)));
    };
}

} // namespace

void addElementwiseOps(Handlers &ops) {
  for (auto *addSome :
       {addActivations, addArithmetic, addComparisons, addFunctions, addLogic, addPython})
    addSome(ops);
}

} // namespace mlir::model::torch
