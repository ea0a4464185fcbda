// Matches backwards from matmul(softmax(scores), value), on [batch, heads, tokens, width] or, as
// one head, on [batch, tokens, width].

#include "Fusion.h"
#include "model-mlir/Ops/Rules.h"

namespace mlir::model {
namespace {

class AttentionMatch {
public:
  AttentionMatch(MatmulOp root, ShapeAnalysis &analysis)
      : root(root), analysis(analysis), rank(rankOf(root)), value(root.getRhs()) {}

  /// Gives null on a match, and otherwise the reason.
  const char *match() {
    auto softmax = matchSoftmax(root.getLhs());
    if (!softmax || (rank != 3 && rank != 4) || softmax.getAxis() != rank - 1 ||
        rankOf(softmax) != rank)
      return "the left operand is no softmax over keys that only this product uses";
    if (!matchScores(softmax.getInput()))
      return "the scores are no scaled and masked product";
    const Dims q = analysis.shapeOf(query), k = analysis.shapeOf(keyColumns),
               v = analysis.shapeOf(value), scores = analysis.shapeOf(softmax);
    if (q.size() != scores.size() || k.size() != q.size() || v.size() != q.size())
      return "the ranks differ";
    // The mask cannot stretch the keys, since the values have as many.
    if (!analysis.areEqual(scores.slice(0, rank - 1), q.slice(0, rank - 1)) ||
        !analysis.areEqual(k[0], q[0]) ||
        !analysis.areEqual(k.slice(0, rank - 2), v.slice(0, rank - 2)) ||
        !analysis.areEqual(k.back(), v[rank - 2]))
      return "the batch, the heads or the tokens may be broadcast";
    if (rank == 3)
      return nullptr;
    if (!q[1].isKnown() || q[1].is(0) || (!k[1].is(q[1]) && !k[1].is(1)))
      return "the number of heads is not static";
    heads = q[1].value();
    kvHeads = k[1].value();
    return nullptr;
  }

  void rewrite(PatternRewriter &rewriter) {
    GraphBuilder b(rewriter, root.getLoc());
    Value key = untransposed(b), mask = buildMask(b);
    auto merged = [&](Value operand) {
      return rank == 4 ? mergeHeads(b, analysis, operand) : operand;
    };
    Value q = merged(query), k = merged(key), v = merged(value);
    Value result = b.op<AttentionOp>(q, k, v, mask, /*past_key=*/Value(), /*past_value=*/Value(),
                                     heads, kvHeads, scale, /*causal=*/false,
                                     zeroesNan ? ZeroRows::Nan : ZeroRows::No);
    (void)replaceOp(rewriter, root, rank == 4 ? splitHeads(b, analysis, result, heads) : result);
  }

private:
  /// Looks through where(p != p, 0, p), which exporters add for rows that are wholly masked.
  SoftmaxOp matchSoftmax(Value weights) {
    auto where = soleProducer<WhereOp>(weights);
    if (!where)
      return soleProducer<SoftmaxOp>(weights);
    Value p = where.getOnFalse();
    auto isNan = where.getCondition().getDefiningOp<NotOp>();
    auto isNumber = isNan ? isNan.getInput().getDefiningOp<EqualOp>() : nullptr;
    zeroesNan = isNumber && isNumber.getLhs() == p && isNumber.getRhs() == p &&
                scalarBeside(where.getOnTrue(), p) == 0.0 && p.hasNUses(3);
    return zeroesNan ? p.getDefiningOp<SoftmaxOp>() : nullptr;
  }

  bool matchProduct(Value scores) {
    double factor = 1;
    auto product = scores.hasOneUse() ? soleProducer<MatmulOp>(peelScale(scores, factor)) : nullptr;
    if (!product)
      return false;
    query = peelScale(product.getLhs(), factor);
    keyColumns = peelScale(product.getRhs(), factor);
    scale = factor;
    return std::isnormal(float(scale));
  }

  bool matchFilled(Value scores) {
    auto where = soleProducer<WhereOp>(scores);
    if (!where)
      return matchProduct(scores);
    for (bool keeps : {true, false}) {
      Value kept = keeps ? where.getOnTrue() : where.getOnFalse();
      if (scalarBeside(keeps ? where.getOnFalse() : where.getOnTrue(), kept) &&
          matchProduct(kept)) {
        filler = where;
        keepsWhereTrue = keeps;
        return true;
      }
    }
    return false;
  }

  bool matchScores(Value scores) {
    if (!soleProducer<AddOp>(scores))
      return matchFilled(scores);
    return matchEitherOrder<AddOp>(scores, [&](Value inner, Value added) {
      addend = added;
      return matchFilled(inner);
    });
  }

  /// A filler takes the place of a score that may be NaN, so adding it is not enough.
  Value buildMask(GraphBuilder &b) {
    auto withHeads = [&](Value mask) {
      return mask && rank == 3 && rankOf(mask) == 3 ? b.unsqueeze(mask, {1}) : mask;
    };
    if (!filler)
      return withHeads(addend);
    Value fill = keepsWhereTrue ? filler.getOnFalse() : filler.getOnTrue();
    Value keeps = keepsWhereTrue ? filler.getCondition() : b.op<NotOp>(filler.getCondition());
    Value added = b.where(keeps, b.scalarLike(fill, 0), fill);
    added = addend ? b.add(added, addend) : added;
    const Dims sizes = analysis.shapeOf(added);
    Value kept = b.op<ExpandOp>(b.cast(keeps, DType::F32),
                                analysis.materialize(b, {sizes.begin(), sizes.end()}));
    return b.concat({b.toRank(withHeads(kept), kSelectingMaskRank),
                     b.toRank(withHeads(added), kSelectingMaskRank)},
                    0);
  }

  /// The keys as rows. Some exporters transpose them with the batch and the heads merged.
  Value untransposed(GraphBuilder &b) {
    auto outer = keyColumns.getDefiningOp<ReshapeOp>();
    auto swap =
        outer ? outer.getInput().getDefiningOp<PermuteOp>() : keyColumns.getDefiningOp<PermuteOp>();
    const Dims k = analysis.shapeOf(keyColumns);
    if (outer && swap && rank == 4 && swap.getPerm() == ArrayRef<int64_t>{0, 2, 1} &&
        analysis.areEqual(analysis.shapeOf(swap).slice(1, 3), k.slice(2, 4))) {
      Value rows = swap.getInput();
      const Dims sizes = {k[0], k[1], k[3], k[2]};
      if (auto inner = rows.getDefiningOp<ReshapeOp>();
          inner && analysis.areEqual(analysis.shapeOf(inner.getInput()), sizes))
        return inner.getInput();
      return b.op<ReshapeOp>(rows, analysis.materialize(b, {sizes.begin(), sizes.end()}));
    }
    IntList perm = !outer && swap ? IntList(swap.getPerm()) : iota(0, rank);
    std::swap(perm[rank - 1], perm[rank - 2]);
    return b.permute(!outer && swap ? swap.getInput() : keyColumns, perm);
  }

  MatmulOp root;
  ShapeAnalysis &analysis;
  int64_t rank, heads = 1, kvHeads = 1;
  Value query, keyColumns, value, addend;
  WhereOp filler;
  double scale = 1;
  bool keepsWhereTrue = false, zeroesNan = false;
};

/// softmax(scale * q x k' + mask) x v -> attention(q, k, v, mask)
LogicalResult fuseAttention(MatmulOp op, PatternRewriter &rewriter, ShapeAnalysis &analysis) {
  AttentionMatch match(op, analysis);
  if (const char *reason = match.match())
    return rewriter.notifyMatchFailure(op, reason);
  match.rewrite(rewriter);
  return success();
}

} // namespace

void populateAttentionFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis) {
  addFusion(patterns, analysis, fuseAttention);
}

} // namespace mlir::model
