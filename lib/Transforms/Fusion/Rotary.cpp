#include "Fusion.h"

namespace mlir::model {
namespace {

/// Whether `value` is elements [first, first + count) of the last axis of x.
bool isPart(Value value, Value x, int64_t first, int64_t count) {
  auto slice = value.getDefiningOp<SliceOp>();
  if (!slice || slice.getInput() != x || slice.getAxes() != ArrayRef<int64_t>{rankOf(x) - 1})
    return false;
  std::optional<IntList> start = constantInts(slice.getStarts()),
                         end = constantInts(slice.getEnds());
  if (!start || !end || constantInts(slice.getSteps()) != IntList{1})
    return false;
  auto [from, size] = resolveSlice(sizesOf(x).back(), start->front(), end->front(), 1);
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

/// The tables are as headAxisOf takes them.
Value rotate(GraphBuilder &b, ShapeAnalysis &analysis, Value x, Value cos, Value sin,
             int64_t headAxis, bool interleaved) {
  const int64_t heads = analysis.shapeOf(x)[headAxis].value();
  auto table = [&](Value value) { return b.squeeze(b.toRank(value, 4), {headAxis}); };
  Value rotated = b.op<RotaryEmbeddingOp>(mergeHeads(b, analysis, x, headAxis), table(cos),
                                          table(sin), heads, interleaved);
  return splitHeads(b, analysis, rotated, heads, headAxis);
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
  return replaceOp(rewriter, op, rotate(b, analysis, x, cos, sin, *headAxis, false));
}

/// The pairs, along axis 4, of which `value` is the first or the second elements; or null.
Value pairsBehind(Value value, int64_t index) {
  Value pairs;
  if (auto gather = value.getDefiningOp<GatherOp>()) {
    if (gather.getAxis() == 4 && constantScalar(gather.getIndices()) == double(index))
      pairs = gather.getOperand(0);
  } else if (auto squeeze = value.getDefiningOp<SqueezeOp>()) {
    auto slice = squeeze.getInput().getDefiningOp<SliceOp>();
    if (slice && squeeze.getAxes() == ArrayRef<int64_t>{4} && rankOf(slice) == 5 &&
        isPart(slice, slice.getInput(), index, 1))
      pairs = slice.getInput();
  }
  return pairs && rankOf(value) == 4 && rankOf(pairs) == 5 && sizesOf(pairs)[4] == 2 ? pairs
                                                                                     : Value();
}

/// stack(a * cos - b * sin, a * sin + b * cos) -> rotary_embedding(pairs of a and b) {interleaved}
/// That is also the product of complex numbers.
LogicalResult fusePairs(ConcatOp op, PatternRewriter &rewriter, ShapeAnalysis &analysis) {
  auto stacked = [&](size_t index) {
    auto part = op.getInputs()[index].getDefiningOp<UnsqueezeOp>();
    return part && part.getAxes() == ArrayRef<int64_t>{4} ? part.getInput() : Value();
  };
  if (op.getAxis() != 4 || op.getNumOperands() != 2 || !stacked(0) || !stacked(1))
    return rewriter.notifyMatchFailure(op, "it stacks no pairs");
  auto isProduct = [](Value product, Value a, Value b) {
    return matchEitherOrder<MulOp>(product, [&](Value l, Value r) { return l == a && r == b; });
  };
  auto real = stacked(0).getDefiningOp<SubOp>();
  Value pairs, cos, sin;
  std::optional<int64_t> headAxis;
  const bool matched =
      real && matchEitherOrder<MulOp>(real.getLhs(), [&](Value a, Value c) {
        return matchEitherOrder<MulOp>(real.getRhs(), [&](Value b, Value s) {
          std::tie(pairs, cos, sin) = std::tuple(pairsBehind(a, 0), c, s);
          return pairs && pairs == pairsBehind(b, 1) && analysis.haveEqualShapes(c, s) &&
                 (headAxis = headAxisOf(analysis, a, c)).has_value() &&
                 matchEitherOrder<AddOp>(stacked(1), [&](Value first, Value second) {
                   return isProduct(first, a, s) && isProduct(second, b, c);
                 });
        });
      });
  if (!matched || !headAxis || sizesOf(pairs)[3] <= 0)
    return rewriter.notifyMatchFailure(op, "no rotation of pairs by tables that all heads share");
  GraphBuilder b(rewriter, op.getLoc());
  const int64_t count = sizesOf(pairs)[3];
  auto ending = [&](Value value, const IntList &last) {
    IntList sizes(3, 0);
    llvm::append_range(sizes, last);
    return b.op<ReshapeOp>(value, b.shape(sizes), /*zero_copies=*/true);
  };
  auto doubled = [&](Value table) {
    Value column = b.unsqueeze(b.toRank(table, 4), {4});
    return ending(b.concat({column, column}, 4), {2 * count});
  };
  Value rotated =
      rotate(b, analysis, ending(pairs, {2 * count}), doubled(cos), doubled(sin), *headAxis, true);
  return replaceOp(rewriter, op, ending(rotated, {count, 2}));
}

} // namespace

void populateRotaryFusions(RewritePatternSet &patterns, ShapeAnalysis &analysis) {
  addFusion(patterns, analysis, fuseRotary);
  addFusion(patterns, analysis, fusePairs);
}

} // namespace mlir::model
