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
    for (unsigned side = mul ? 0 : 1; side < 2; ++side) {
      Value rest = value.getDefiningOp()->getOperand(1 - side);
      if (std::optional<double> scale =
              scalarBeside(value.getDefiningOp()->getOperand(side), rest)) {
        coefficient *= mul ? *scale : 1 / *scale;
        return collect(rest, whole, depth - 1);
      }
    }
    if (div)
      return factors.push_back(value);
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

bool isClamp(ClampOp op, double max) {
  return op && op.getMin().isZero() && op.getMax().convertToDouble() == max;
}

/// The activation that `coefficient * x * gate` is, or nothing.
StringRef activationOf(double coefficient, Value x, Value gate) {
  if (auto sigmoid = gate.getDefiningOp<SigmoidOp>();
      sigmoid && sigmoid.getInput() == x && coefficient == 1)
    return "silu";
  if (Value curve = withoutAddend(gate, 1); curve && coefficient == 0.5) {
    if (auto erf = curve.getDefiningOp<ErfOp>();
        erf && Product(erf.getInput(), x).is(1 / std::numbers::sqrt2, x))
      return "gelu";
    if (auto tanh = curve.getDefiningOp<TanhOp>(); tanh && isGeluCubic(tanh.getInput(), x))
      return "gelu_tanh";
  }
  auto clamp = gate.getDefiningOp<ClampOp>();
  if (isClamp(clamp, 6) && isNear(coefficient, 1.0 / 6) && withoutAddend(clamp.getInput(), 3) == x)
    return "hard_swish";
  Value slope =
      isClamp(clamp, 1) && coefficient == 1 ? withoutAddend(clamp.getInput(), 0.5) : Value();
  return slope && Product(slope, x).is(1.0 / 6, x) ? "hard_swish" : "";
}

template <typename Op>
LogicalResult fuseActivation(Op op, PatternRewriter &rewriter, ShapeAnalysis &) {
  double outer = 1;
  Value input;
  StringRef name;
  matchEitherOrder<MulOp>(peelScale(op, outer), [&](Value first, Value second) {
    double scale = outer;
    Value gate = peelScale(second, scale);
    // The input may itself be a product with a scalar.
    name = activationOf(scale, input = first, gate);
    if (name.empty()) {
      input = peelScale(first, scale);
      name = activationOf(scale, input, gate);
    }
    return !name.empty();
  });
  if (name.empty())
    return rewriter.notifyMatchFailure(op, "the product is no known activation");
  return replaceOp(rewriter, op, GraphBuilder(rewriter, op.getLoc()).op(name, input));
}

LogicalResult fuseGated(MulOp op, PatternRewriter &rewriter, ShapeAnalysis &analysis) {
  for (unsigned side = 0; side < 2; ++side) {
    Operation *activation = op.getOperand(side).getDefiningOp();
    if (isa_and_nonnull<SiluOp, GeluOp, GeluTanhOp>(activation) && activation->hasOneUse() &&
        analysis.haveEqualShapes(op.getLhs(), op.getRhs()))
      return replaceOp(rewriter, op,
                       GraphBuilder(rewriter, op.getLoc())
                           .op("gated", {activation->getOperand(0), op.getOperand(1 - side)},
                               {{"activation", activation->getName().stripDialect()}}));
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
