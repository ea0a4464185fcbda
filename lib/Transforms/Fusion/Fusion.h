// The patterns of --fuse-transformers, and what they match with.

#ifndef MODEL_MLIR_TRANSFORMS_FUSION_FUSION_H
#define MODEL_MLIR_TRANSFORMS_FUSION_FUSION_H

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model {

void populateActivationFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis);
void populateNormFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis);
void populateRotaryFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis);
void populateAttentionFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis);
void populateAttentionKeyFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis);

/// Adds a pattern, for operators that give f32, from a function that may ask the analysis.
template <typename Op>
void addFusion(RewritePatternSet &patterns, ShapeAnalysis &analysis,
               LogicalResult (*rewrite)(Op, PatternRewriter &, ShapeAnalysis &)) {
  struct Pattern : OpRewritePattern<Op> {
    Pattern(MLIRContext *context, ShapeAnalysis &analysis, decltype(rewrite) function)
        : OpRewritePattern<Op>(context), analysis(analysis), function(function) {}
    LogicalResult matchAndRewrite(Op op, PatternRewriter &rewriter) const override {
      return dtypeOf(op->getResult(0)) == DType::F32 && !isa<DelegateOp>(op->getParentOp())
                 ? function(op, rewriter, analysis)
                 : rewriter.notifyMatchFailure(op, "not f32, or already delegated");
    }

    ShapeAnalysis &analysis;
    decltype(rewrite) function;
  };
  patterns.add<Pattern>(patterns.getContext(), analysis, rewrite);
}

/// Whether a constant is the expected one, to the digits that exporters write.
inline bool isNear(double value, double expected) {
  return std::abs(value - expected) <= 2e-6 * std::abs(expected);
}

/// Calls `match(first, second)` with the operands of `value`'s producer in both orders, if that is
/// an Op with nothing fused into it.
template <typename Op> bool matchEitherOrder(Value value, function_ref<bool(Value, Value)> match) {
  auto op = value.getDefiningOp<Op>();
  return op && hasNoEpilogue(op) &&
         (match(op.getLhs(), op.getRhs()) || match(op.getRhs(), op.getLhs()));
}

/// The one element of a constant, if it leaves the rank of `other` as it is.
inline std::optional<double> scalarBeside(Value value, Value other) {
  return rankOf(value) <= rankOf(other) ? constantScalar(value) : std::nullopt;
}

/// Peels multiplications and divisions by scalars off a value, into `coefficient`.
Value peelScale(Value value, double &coefficient);
/// The x of `x + addend`, or null.
Value withoutAddend(Value value, double addend);

/// [batch, heads, tokens, width] to [batch, tokens, heads * width], and back. Neighbouring ones
/// cancel when shapes are folded. `headAxis` is 2 for [batch, tokens, heads, width].
Value mergeHeads(GraphBuilder &b, ShapeAnalysis &analysis, Value value, int64_t headAxis = 1);
Value splitHeads(GraphBuilder &b, ShapeAnalysis &analysis, Value value, int64_t heads,
                 int64_t headAxis = 1);
/// The [batch, heads, tokens, width] that was merged to give `merged`, or null.
Value unmergedHeads(ShapeAnalysis &analysis, Value merged, int64_t heads);

} // namespace mlir::model

#endif
