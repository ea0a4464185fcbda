#include "Node.h"

#include <numbers>

namespace mlir::model::onnx {
namespace {

bool isPartOfSpectrum(Value value) {
  while (isa_and_nonnull<GatherOp, PermuteOp, ReshapeOp, SliceOp, SqueezeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return isa_and_nonnull<DftOp>(value.getDefiningOp());
}

/// PyTorch's exporter spells atan2 with Where(y > 0, atan(y / x) + pi, atan(y / x) - pi), which
/// gives -pi for the y of 0 where atan2 gives pi. That goes unnoticed with a transform whose
/// rounding leaves no exact 0 in a real signal's first and last bins, as ONNX Runtime's does. Ours
/// is exact there, so the phase of a spectrum gets the condition that the model was trained with.
Value withPhaseOfZero(Node &n, Value condition) {
  auto isPositive = condition.getDefiningOp<LessOp>();
  auto above = n.input(1).getDefiningOp<AddOp>();
  auto below = n.input(2).getDefiningOp<SubOp>();
  auto angle = above ? above.getLhs().getDefiningOp<AtanOp>() : nullptr;
  auto ratio = angle ? angle.getInput().getDefiningOp<DivOp>() : nullptr;
  auto isPi = [](Value turn) {
    return float(constantScalar(turn).value_or(0)) == std::numbers::pi_v<float>;
  };
  const bool isPhase = isPositive && below && ratio && below.getLhs() == angle &&
                       isPi(above.getRhs()) && isPi(below.getRhs()) &&
                       constantScalar(isPositive.getLhs()) == 0.0 &&
                       isPositive.getRhs() == ratio.getLhs() && isPartOfSpectrum(ratio.getLhs());
  return isPhase ? n.op<LessEqualOp>(isPositive.getLhs(), isPositive.getRhs()) : condition;
}

Handler fromValue(std::function<Value(Node &, Value x)> build) {
  return [build = std::move(build)](Node &n) { n.output(build(n, n.input(0))); };
}

template <typename Op> void unary(Node &n) { n.output(n.op<Op>(n.input(0))); }

template <typename Op> void binary(Node &n) {
  Value lhs = n.input(0);
  n.output(n.op<Op>(lhs, n.input(1)));
}

Value isBelow(Node &n, Value x, double bound) { return n.op<LessOp>(x, n.scalarLike(x, bound)); }
Value isAbove(Node &n, Value x, double bound) { return n.op<LessOp>(n.scalarLike(x, bound), x); }

template <typename Op> Value fold(Node &n) {
  Value result = n.input(0);
  for (Value next : n.inputsFrom(1))
    result = n.op<Op>(result, next);
  return result;
}

Value clip(Node &n, Value x) {
  if (n.opset < 11)
    return n.clamp(x, n.real("min", -INFINITY), n.real("max", INFINITY));
  Value low = n.optional(1), high = n.optional(2);
  std::optional<double> min = low ? n.tryScalar(low) : -INFINITY,
                        max = high ? n.tryScalar(high) : INFINITY;
  if (min && max && contains(kWeightTypes, dtypeOf(x)))
    return n.clamp(x, *min, *max);
  x = low ? n.op<MaxOp>(x, low) : x;
  return high ? n.op<MinOp>(x, high) : x;
}

Value power(Node &n, Value base) {
  Value exponent = n.input(1);
  const DType common =
      isFloat(dtypeOf(exponent)) && !isFloat(dtypeOf(base)) ? DType::F64 : dtypeOf(base);
  return n.cast(n.op<PowOp>(n.cast(base, common), n.cast(exponent, common)), dtypeOf(base));
}

Value isInf(Node &n, Value x) {
  auto is = [&](double infinity, bool wanted) {
    return n.op<EqualOp>(x, n.scalarLike(x, wanted ? infinity : NAN));
  };
  return n.op<OrOp>(is(INFINITY, n.flag("detect_positive", true)),
                    is(-INFINITY, n.flag("detect_negative", true)));
}

Value gelu(Node &n, Value x) {
  const StringRef form = n.text("approximate", "none");
  if (form != "none" && form != "tanh")
    fail("there is no approximation '", Text(form), "'");
  return form == "tanh" ? n.op<GeluTanhOp>(x) : n.op<GeluOp>(x);
}

Value swish(Node &n, Value x) {
  const double alpha = n.real("alpha", 1);
  return alpha == 1 ? n.op<SiluOp>(x) : n.mul(x, n.op<SigmoidOp>(n.mul(x, alpha)));
}

Value shrink(Node &n, Value x) {
  const double limit = n.real("lambd", 0.5), bias = n.real("bias", 0);
  Value real = n.cast(x, isFloat(dtypeOf(x)) ? dtypeOf(x) : DType::F64);
  return n.cast(
      n.where(isBelow(n, real, -limit), n.add(real, bias),
              n.where(isAbove(n, real, limit), n.add(real, -bias), n.scalarLike(real, 0))),
      dtypeOf(x));
}

void dropout(Node &n) {
  n.ignore({"seed", "ratio"});
  Value x = n.input(0), ratio = n.optional(1), training = n.optional(2);
  if (training && n.tryScalar(training) != 0.0 && (!ratio || n.tryScalar(ratio) != 0.0))
    fail("training mode is not supported");
  n.output(x);
  if (n.wants(1))
    n.output(n.expand(n.scalar(n.opset < 10 ? dtypeOf(x) : DType::Bool, 1), n.dims(x)), 1);
}

} // namespace

void addElementwiseOps(Handlers &ops) {
  ops.insert({{"Abs", unary<AbsOp>},
              {"Acos", unary<AcosOp>},
              {"Acosh", unary<AcoshOp>},
              {"Asin", unary<AsinOp>},
              {"Asinh", unary<AsinhOp>},
              {"Atan", unary<AtanOp>},
              {"Atanh", unary<AtanhOp>},
              {"Ceil", unary<CeilOp>},
              {"Cos", unary<CosOp>},
              {"Cosh", unary<CoshOp>},
              {"Erf", unary<ErfOp>},
              {"Exp", unary<ExpOp>},
              {"Expm1", unary<Expm1Op>},
              {"Floor", unary<FloorOp>},
              {"HardSwish", unary<HardSwishOp>},
              {"Log", unary<LogOp>},
              {"Log1p", unary<Log1pOp>},
              {"Neg", unary<NegOp>},
              {"Not", unary<NotOp>},
              {"Round", unary<RoundOp>},
              {"Sigmoid", unary<SigmoidOp>},
              {"Sign", unary<SignOp>},
              {"Sin", unary<SinOp>},
              {"Sinh", unary<SinhOp>},
              {"Softplus", unary<SoftplusOp>},
              {"Sqrt", unary<SqrtOp>},
              {"Tan", unary<TanOp>},
              {"Tanh", unary<TanhOp>}});
  ops.insert({{"Add", binary<AddOp>},
              {"And", binary<AndOp>},
              {"BitwiseAnd", binary<AndOp>},
              {"BitwiseOr", binary<OrOp>},
              {"BitwiseXor", binary<XorOp>},
              {"Div", binary<DivOp>},
              {"Equal", binary<EqualOp>},
              {"Less", binary<LessOp>},
              {"LessOrEqual", binary<LessEqualOp>},
              {"Mul", binary<MulOp>},
              {"Or", binary<OrOp>},
              {"Sub", binary<SubOp>},
              {"Xor", binary<XorOp>}});

  ops["BitShift"] = [](Node &n) {
    n.text("direction") == "LEFT" ? binary<ShiftLeftOp>(n) : binary<ShiftRightOp>(n);
  };
  ops["Greater"] = fromValue([](Node &n, Value x) { return n.op<LessOp>(n.input(1), x); });
  ops["GreaterOrEqual"] =
      fromValue([](Node &n, Value x) { return n.op<LessEqualOp>(n.input(1), x); });
  ops["Max"] = [](Node &n) { n.output(fold<MaxOp>(n)); };
  ops["Mean"] = fromValue([](Node &n, Value x) {
    return n.div(fold<AddOp>(n), n.scalarLike(x, double(n.numInputs())));
  });
  ops["Min"] = [](Node &n) { n.output(fold<MinOp>(n)); };
  ops["Mod"] = [](Node &n) { n.flag("fmod") ? binary<RemOp>(n) : binary<ModOp>(n); };
  ops["Pow"] = fromValue(power);
  ops["Sum"] = [](Node &n) { n.output(fold<AddOp>(n)); };
  ops["Where"] = fromValue(
      [](Node &n, Value x) { return n.where(withPhaseOfZero(n, x), n.input(1), n.input(2)); });

  // These attributes apply only to floats of 8 bits.
  ops["Cast"] = fromValue([](Node &n, Value x) {
    n.ignore({"saturate", "round_mode"});
    return n.cast(x, dtypeFor(n.integer("to")));
  });
  ops["CastLike"] = fromValue([](Node &n, Value x) {
    n.ignore({"saturate", "round_mode"});
    return n.cast(x, dtypeOf(n.input(1)));
  });
  ops["BitwiseNot"] = ops["Not"];
  ops["Clip"] = fromValue(clip);
  ops["Dropout"] = dropout;
  ops["IsInf"] = fromValue(isInf);
  ops["IsNaN"] = fromValue([](Node &n, Value x) { return n.op<NotOp>(n.op<EqualOp>(x, x)); });
  ops["Reciprocal"] = fromValue([](Node &n, Value x) { return n.div(n.scalarLike(x, 1), x); });

  ops["Celu"] = fromValue([](Node &n, Value x) {
    const double alpha = n.real("alpha", 1);
    return n.where(isBelow(n, x, 0), n.mul(n.op<Expm1Op>(n.div(x, n.scalarLike(x, alpha))), alpha),
                   x);
  });
  ops["Elu"] = fromValue([](Node &n, Value x) { return n.op<EluOp>(x, n.real("alpha", 1)); });
  ops["GeGLU"] = fromValue([](Node &n, Value x) { return n.mul(gelu(n, x), n.input(1)); });
  ops["Gelu"] = fromValue(gelu);
  ops["HardSigmoid"] = fromValue([](Node &n, Value x) {
    return n.clamp(n.add(n.mul(x, n.real("alpha", 0.2)), n.real("beta", 0.5)), 0, 1);
  });
  ops["LeakyRelu"] =
      fromValue([](Node &n, Value x) { return n.op<LeakyReluOp>(x, n.real("alpha", 0.01)); });
  ops["Mish"] =
      fromValue([](Node &n, Value x) { return n.mul(x, n.op<TanhOp>(n.op<SoftplusOp>(x))); });
  ops["PRelu"] = fromValue(
      [](Node &n, Value x) { return n.where(isBelow(n, x, 0), n.mul(x, n.input(1)), x); });
  ops["Relu"] = fromValue([](Node &n, Value x) {
    return isFloat(dtypeOf(x)) ? n.clamp(x, 0, INFINITY) : n.op<MaxOp>(x, n.scalarLike(x, 0));
  });
  ops["Selu"] = fromValue([](Node &n, Value x) {
    return n.mul(n.op<EluOp>(x, n.real("alpha", 1.67326319217681884765625)),
                 n.real("gamma", 1.05070102214813232421875));
  });
  ops["Shrink"] = fromValue(shrink);
  ops["Softsign"] = fromValue([](Node &n, Value x) { return n.div(x, n.add(n.op<AbsOp>(x), 1)); });
  ops["SwiGLU"] = fromValue([](Node &n, Value x) { return n.mul(swish(n, x), n.input(1)); });
  ops["Swish"] = fromValue(swish);
  ops["ThresholdedRelu"] = fromValue([](Node &n, Value x) {
    return n.where(isAbove(n, x, n.real("alpha", 1)), x, n.scalarLike(x, 0));
  });
}

} // namespace mlir::model::onnx
