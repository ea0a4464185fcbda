// Lets model.attention do what was done to its keys and values before it: repeating their heads,
// and joining them to a past.

#include "Fusion.h"

namespace mlir::model {
namespace {

/// The [batch, few, tokens, width] whose heads were each repeated to give `repeated`, or null.
Value unrepeated(ShapeAnalysis &analysis, Value repeated, int64_t heads) {
  auto reshape = repeated ? repeated.getDefiningOp<ReshapeOp>() : nullptr;
  auto expand = reshape ? reshape.getInput().getDefiningOp<ExpandOp>() : nullptr;
  if (!expand || rankOf(expand) != 5 || sizesOf(expand)[1] < 1 || sizesOf(expand)[2] < 2 ||
      sizesOf(expand)[1] * sizesOf(expand)[2] != heads)
    return {};
  const Dims all = analysis.shapeOf(repeated);
  const int64_t few = sizesOf(expand)[1];
  Operation *view = expand.getInput().getDefiningOp();
  if (!isa_and_nonnull<UnsqueezeOp, ReshapeOp>(view) ||
      !analysis.areEqual(analysis.shapeOf(expand.getInput()), {all[0], few, 1, all[2], all[3]}) ||
      !analysis.areEqual(analysis.shapeOf(view->getOperand(0)), {all[0], few, all[2], all[3]}))
    return {};
  return sizesOf(view->getOperand(0))[1] == few ? view->getOperand(0) : Value();
}

/// attention(q, repeat(k), repeat(v)) -> attention(q, k, v) {kv_heads}
LogicalResult shareHeads(AttentionOp op, PatternRewriter &rewriter, ShapeAnalysis &analysis) {
  const int64_t heads = op.getKvHeads();
  Value keys = unrepeated(analysis, unmergedHeads(analysis, op.getKey(), heads), heads),
        values = unrepeated(analysis, unmergedHeads(analysis, op.getValue(), heads), heads);
  if (op.getPastKey() || !keys || !values || sizesOf(keys)[1] != sizesOf(values)[1])
    return rewriter.notifyMatchFailure(op, "the keys and the values are not repeated alike");
  GraphBuilder b(rewriter, op.getLoc());
  return replaceOp(rewriter, op, b.rebuild(op, [&](AttentionOp copy) {
    copy.getKeyMutable().assign(mergeHeads(b, analysis, keys));
    copy.getValueMutable().assign(mergeHeads(b, analysis, values));
    copy.setKvHeads(sizesOf(keys)[1]);
  }));
}

/// attention(q, concat(past_k, k), concat(past_v, v)) -> attention(q, k, v) past(past_k, past_v)
LogicalResult absorbPast(AttentionOp op, PatternRewriter &rewriter, ShapeAnalysis &analysis) {
  auto joining = [&](Value merged) {
    Value heads = unmergedHeads(analysis, merged, op.getKvHeads());
    auto concat = heads ? heads.getDefiningOp<ConcatOp>() : nullptr;
    return concat && concat.getAxis() == 2 && concat.getNumOperands() == 2 &&
                   concat->getBlock() == op->getBlock()
               ? concat
               : nullptr;
  };
  ConcatOp keys = joining(op.getKey()), values = joining(op.getValue());
  // With a past, the causal rule would count from the new keys.
  if (op.getPastKey() || op.getCausal() || !keys || !values || keys == values ||
      !analysis.areEqual(analysis.shapeOf(keys.getInputs().front())[2],
                         analysis.shapeOf(values.getInputs().front())[2]))
    return rewriter.notifyMatchFailure(op, "the keys and the values have no common past");
  GraphBuilder b(rewriter, op.getLoc());
  Value newKeys = mergeHeads(b, analysis, keys.getInputs().back()),
        newValues = mergeHeads(b, analysis, values.getInputs().back());
  auto attention =
      b.create<AttentionOp>(op.getQuery(), newKeys, newValues, op.getMask(),
                            keys.getInputs().front(), values.getInputs().front(), op.getHeads(),
                            op.getKvHeads(), op.getScale(), op.getCausal(), op.getZeroMaskedRows());
  for (auto [cache, present] : llvm::zip(std::array{keys, values}, attention.getPresent())) {
    present.setType(cache.getType());
    rewriter.replaceUsesWithIf(cache, present, [&](OpOperand &use) {
      Operation *user = attention->getBlock()->findAncestorOpInBlock(*use.getOwner());
      return user && attention->isBeforeInBlock(user);
    });
  }
  return replaceOp(rewriter, op, attention.getResult());
}

} // namespace

void populateAttentionKeyFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis) {
  addFusion(patterns, analysis, shareHeads);
  addFusion(patterns, analysis, absorbPast);
}

} // namespace mlir::model
