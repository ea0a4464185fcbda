// A norm is recognised in steps: the division by a root mean square, then the centring before it,
// then a scale and a bias after it.

#include "Fusion.h"

namespace mlir::model {
namespace {

/// The x of mean(x) along the last axis, or null.
Value meanOperand(Value value) {
  auto mean = value.getDefiningOp<ReduceMeanOp>();
  return mean && mean.getKeepDims() && mean.getAxes() == ArrayRef<int64_t>{rankOf(value) - 1}
             ? mean.getInput()
             : Value();
}

/// The epsilon of `mean(x * x) + epsilon`.
std::optional<double> epsilonOf(Value value, Value x) {
  std::optional<double> epsilon;
  matchEitherOrder<AddOp>(value, [&](Value mean, Value constant) {
    Value squares = meanOperand(mean);
    if (squares &&
        matchEitherOrder<MulOp>(squares, [&](Value a, Value b) { return a == x && b == x; }))
      epsilon = scalarBeside(constant, mean);
    return epsilon.has_value();
  });
  return epsilon;
}

template <typename Op, typename Root>
LogicalResult fuseNorm(Op op, PatternRewriter &rewriter, ShapeAnalysis &) {
  for (unsigned side = std::is_same_v<Op, MulOp> ? 0 : 1; side < 2; ++side) {
    Value x = op.getOperand(1 - side);
    auto root = op.getOperand(side).template getDefiningOp<Root>();
    std::optional<double> epsilon = root ? epsilonOf(root.getInput(), x) : std::nullopt;
    if (!epsilon)
      continue;
    auto centring = x.getDefiningOp<SubOp>();
    const bool isCentred = centring && meanOperand(centring.getRhs()) == centring.getLhs();
    return replaceOp(rewriter, op,
                     GraphBuilder(rewriter, op.getLoc())
                         .op(isCentred ? "layer_norm" : "rms_norm",
                             isCentred ? centring.getLhs() : x, {{"epsilon", *epsilon}}));
  }
  return rewriter.notifyMatchFailure(op, "no operand is the other's root mean square");
}

template <typename Op>
LogicalResult absorbAffine(Op op, PatternRewriter &rewriter, ShapeAnalysis &) {
  constexpr size_t kSlot = std::is_same_v<Op, MulOp> ? 1 : 2;
  for (unsigned side = 0; side < 2 && hasNoEpilogue(op); ++side) {
    Value normalized = op.getOperand(side), vector = op.getOperand(1 - side);
    if (!soleProducer<LayerNormOp>(normalized) && !soleProducer<RmsNormOp>(normalized))
      continue;
    SmallVector<Value> operands = OpInfo(normalized.getDefiningOp()).operands;
    const Shape sizes = sizesOf(vector);
    if (operands[kSlot] || operands[2] || sizes.empty() ||
        int64_t(sizes.size()) > rankOf(normalized) || !isStatic(sizes) ||
        sizes.back() != sizesOf(normalized).back() || product(sizes, 0, sizes.size() - 1) != 1)
      continue;
    GraphBuilder b(rewriter, normalized.getLoc());
    operands[kSlot] = b.squeeze(vector, iota(0, int64_t(sizes.size()) - 1));
    return replaceOp(rewriter, op, b.rebuild(normalized.getDefiningOp(), operands)->getResult(0));
  }
  return rewriter.notifyMatchFailure(op, "no operand is a norm that could absorb the other");
}

} // namespace

void populateNormFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis) {
  addFusion(patterns, analysis, fuseNorm<DivOp, SqrtOp>);
  addFusion(patterns, analysis, fuseNorm<MulOp, RsqrtOp>);
  addFusion(patterns, analysis, absorbAffine<MulOp>);
  addFusion(patterns, analysis, absorbAffine<AddOp>);
}

} // namespace mlir::model
