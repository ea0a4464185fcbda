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

/// x / sqrt(mean(x * x) + epsilon) -> rms_norm(x), and for x = y - mean(y) -> layer_norm(y)
template <typename Op, typename Root>
LogicalResult fuseNorm(Op op, PatternRewriter &rewriter, ShapeAnalysis &) {
  for (auto [x, other] : bothOrders(op)) {
    // Only a product has its root on either side.
    auto root = std::is_same_v<Op, MulOp> || x == op.getLhs() ? other.template getDefiningOp<Root>()
                                                              : nullptr;
    std::optional<double> epsilon = root ? epsilonOf(root.getInput(), x) : std::nullopt;
    if (!epsilon)
      continue;
    auto centring = x.template getDefiningOp<SubOp>();
    const bool isCentred = centring && meanOperand(centring.getRhs()) == centring.getLhs();
    GraphBuilder b(rewriter, op.getLoc());
    const Value none;
    return replaceOp(rewriter, op,
                     isCentred ? b.op<LayerNormOp>(centring.getLhs(), none, none, *epsilon)
                               : b.op<RmsNormOp>(x, none, none, *epsilon));
  }
  return rewriter.notifyMatchFailure(op, "no operand is the other's root mean square");
}

/// norm(x) * s -> norm(x) scale(s), and norm(x) + b -> norm(x) bias(b)
template <typename Op>
LogicalResult absorbAffine(Op op, PatternRewriter &rewriter, ShapeAnalysis &) {
  constexpr bool kScales = std::is_same_v<Op, MulOp>;
  for (auto [normalized, vector] : bothOrders(op)) {
    auto norm = soleProducer<NormOpInterface>(normalized);
    const Shape sizes = sizesOf(vector);
    if (!norm || !hasNoEpilogue(op) || norm.getBias() || (kScales && norm.getScale()) ||
        sizes.empty() || int64_t(sizes.size()) > rankOf(normalized) || !isStatic(sizes) ||
        sizes.back() != sizesOf(normalized).back() || product(sizes, 0, sizes.size() - 1) != 1)
      continue;
    GraphBuilder b(rewriter, normalized.getLoc());
    Value row = b.squeeze(vector, iota(0, int64_t(sizes.size()) - 1));
    return replaceOp(rewriter, op, b.rebuild(norm, [&](NormOpInterface copy) {
      (kScales ? copy.getScaleMutable() : copy.getBiasMutable()).assign(row);
    }));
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
