#include "Fusion.h"

namespace mlir::model {
namespace {

/// Whether `value` is elements [first, first + count) of the last axis of x.
bool isPart(Value value, Value x, int64_t first, int64_t count) {
  auto slice = value.getDefiningOp<SliceOp>();
  if (!slice || slice.getInput() != x || slice.getAxes() != ArrayRef<int64_t>{3})
    return false;
  std::optional<IntList> start = constantInts(slice.getStarts()),
                         end = constantInts(slice.getEnds());
  if (!start || !end || constantInts(slice.getSteps()) != IntList{1})
    return false;
  auto [from, size] = resolveSlice(sizesOf(x)[3], start->front(), end->front(), 1);
  return from.is(first) && size.is(count);
}

/// concat(-second half, first half)
bool isTurned(Value value, Value x) {
  auto concat = value.getDefiningOp<ConcatOp>();
  if (!concat || rankOf(x) != 4 || concat.getAxis() != 3 || concat.getNumOperands() != 2)
    return false;
  const int64_t width = sizesOf(x)[3], half = width / 2;
  auto negated = concat.getInputs().front().getDefiningOp<NegOp>();
  return width > 0 && width % 2 == 0 && negated && isPart(negated.getInput(), x, half, half) &&
         isPart(concat.getInputs().back(), x, 0, half);
}

/// The axis of x that holds the heads, over which the table is broadcast.
std::optional<int64_t> headAxisOf(ShapeAnalysis &analysis, Value x, Value table) {
  const Dims dims = analysis.shapeOf(x), own = analysis.shapeOf(table);
  if (own.size() > 4)
    return std::nullopt;
  Dims padded = Dims::filled(4, 1);
  std::copy_backward(own.begin(), own.end(), padded.end());
  for (size_t axis = 0; axis < 4; ++axis)
    if (!analysis.areEqual(padded[axis], dims[axis]) && (axis == 3 || !padded[axis].is(1)))
      return std::nullopt;
  for (int64_t axis : {1, 2})
    if (padded[axis].is(1) && dims[axis].isKnown() && dims[axis].value() > 0)
      return axis;
  return std::nullopt;
}

/// x * cos + concat(-second half, first half) * sin -> rotary_embedding(x, cos, sin)
LogicalResult fuseRotary(AddOp op, PatternRewriter &rewriter, ShapeAnalysis &analysis) {
  Value x, cos, sin;
  const bool matched = matchEitherOrder<AddOp>(op, [&](Value straight, Value crossed) {
    return matchEitherOrder<MulOp>(straight, [&](Value input, Value first) {
      return matchEitherOrder<MulOp>(crossed, [&](Value turned, Value second) {
        std::tie(x, cos, sin) = std::tuple(input, first, second);
        return isTurned(turned, input);
      });
    });
  });
  std::optional<int64_t> headAxis =
      matched && analysis.haveEqualShapes(cos, sin) ? headAxisOf(analysis, x, cos) : std::nullopt;
  if (!headAxis)
    return rewriter.notifyMatchFailure(
        op, "not x * cos + turn(x) * sin with tables that all heads share");
  GraphBuilder b(rewriter, op.getLoc());
  const int64_t heads = analysis.shapeOf(x)[*headAxis].value();
  auto table = [&](Value value) { return b.squeeze(b.toRank(value, 4), {*headAxis}); };
  Value rotated =
      b.op<RotaryEmbeddingOp>(mergeHeads(b, analysis, x, *headAxis), table(cos), table(sin), heads);
  return replaceOp(rewriter, op, splitHeads(b, analysis, rotated, heads, *headAxis));
}

} // namespace

void populateRotaryFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis) {
  addFusion(patterns, analysis, fuseRotary);
}

} // namespace mlir::model
