#include "Fusion.h"

#include <numbers>

namespace mlir::model {
namespace {

/// A product of a few values and a scalar, however it is bracketed.
struct Product {
  /// `whole` is not taken apart.
  explicit Product(Value value, Value whole = {}) { collect(value, whole, 3); }

  bool is(double expected, Value x, size_t power = 1) const {
    return isNear(coefficient, expected) && factors.size() == power &&
           size_t(llvm::count(factors, x)) == power;
  }

  double coefficient = 1;
  SmallVector<Value> factors;

private:
  void collect(Value value, Value whole, int depth) {
    auto mul = value.getDefiningOp<MulOp>();
    auto div = value.getDefiningOp<DivOp>();
    if (value == whole || depth < 0 || (!mul && !div))
      return factors.push_back(value);
    if (std::optional<double> scale =
            div ? scalarBeside(div.getRhs(), div.getLhs()) : std::nullopt) {
      coefficient /= *scale;
      return collect(div.getLhs(), whole, depth - 1);
    }
    if (div)
      return factors.push_back(value);
    for (auto [constant, rest] : bothOrders(mul)) {
      if (std::optional<double> scale = scalarBeside(constant, rest)) {
        coefficient *= *scale;
        return collect(rest, whole, depth - 1);
      }
    }
    collect(mul.getLhs(), whole, depth - 1);
    collect(mul.getRhs(), whole, depth - 1);
  }
};

/// sqrt(2 / pi) * (x + 0.044715 * x^3), or with an x outside the bracket.
bool isGeluCubic(Value value, Value x) {
  const Product outer(value, x);
  if (!isNear(outer.coefficient, std::sqrt(2 / std::numbers::pi)))
    return false;
  if (outer.factors.size() == 1)
    return matchEitherOrder<AddOp>(outer.factors[0], [&](Value linear, Value cubic) {
      return linear == x && Product(cubic, x).is(0.044715, x, 3);
    });
  if (outer.factors.size() != 2 || !llvm::is_contained(outer.factors, x))
    return false;
  Value square = withoutAddend(outer.factors[outer.factors[0] == x], 1);
  return square && Product(square, x).is(0.044715, x, 2);
}

bool isClamp(ClampOp op, float max) { return op && op.getMin() == 0 && op.getMax() == max; }

/// The activation that `coefficient * x * gate` is, or None.
Activation gatedBy(double coefficient, Value x, Value gate) {
  if (auto sigmoid = gate.getDefiningOp<SigmoidOp>();
      sigmoid && sigmoid.getInput() == x && coefficient == 1)
    return Activation::Silu;
  if (Value curve = withoutAddend(gate, 1); curve && coefficient == 0.5) {
    if (auto erf = curve.getDefiningOp<ErfOp>();
        erf && Product(erf.getInput(), x).is(1 / std::numbers::sqrt2, x))
      return Activation::Gelu;
    if (auto tanh = curve.getDefiningOp<TanhOp>(); tanh && isGeluCubic(tanh.getInput(), x))
      return Activation::GeluTanh;
  }
  auto clamp = gate.getDefiningOp<ClampOp>();
  if (isClamp(clamp, 6) && isNear(coefficient, 1.0 / 6) && withoutAddend(clamp.getInput(), 3) == x)
    return Activation::HardSwish;
  Value slope =
      isClamp(clamp, 1) && coefficient == 1 ? withoutAddend(clamp.getInput(), 0.5) : Value();
  return slope && Product(slope, x).is(1.0 / 6, x) ? Activation::HardSwish : Activation::None;
}

/// x * sigmoid(x) -> silu(x), and the products that spell out GELU and hard swish -> those
template <typename Op>
LogicalResult fuseActivation(Op op, PatternRewriter &rewriter, ShapeAnalysis &) {
  double outer = 1;
  Value input;
  Activation found = Activation::None;
  matchEitherOrder<MulOp>(peelScale(op, outer), [&](Value first, Value second) {
    double scale = outer;
    Value gate = peelScale(second, scale);
    // The input may itself be a product with a scalar.
    found = gatedBy(scale, input = first, gate);
    if (found == Activation::None) {
      input = peelScale(first, scale);
      found = gatedBy(scale, input, gate);
    }
    return found != Activation::None;
  });
  if (found == Activation::None)
    return rewriter.notifyMatchFailure(op, "the product is no known activation");
  return replaceOp(rewriter, op, GraphBuilder(rewriter, op.getLoc()).activate(found, input));
}

/// silu or gelu(x) * y -> gated(x, y)
LogicalResult fuseGated(MulOp op, PatternRewriter &rewriter, ShapeAnalysis &analysis) {
  for (auto [gate, other] : bothOrders(op)) {
    Operation *activation = gate.getDefiningOp();
    if (!isa_and_nonnull<SiluOp, GeluOp, GeluTanhOp>(activation) || !activation->hasOneUse() ||
        !analysis.haveEqualShapes(gate, other))
      continue;
    GraphBuilder b(rewriter, op.getLoc());
    return replaceOp(rewriter, op,
                     b.op<GatedOp>(activation->getOperand(0), other, activationOf(activation)));
  }
  return rewriter.notifyMatchFailure(op, "no factor is an activation of the other's shape");
}

} // namespace

void populateActivationFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis) {
  addFusion(patterns, analysis, fuseActivation<MulOp>);
  addFusion(patterns, analysis, fuseActivation<DivOp>);
  addFusion(patterns, analysis, fuseGated);
}

} // namespace mlir::model
