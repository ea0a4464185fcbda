// Local simplifications that need no analysis.

#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Dialect/Patterns.h"

namespace mlir::model {
namespace {

LogicalResult dropRefine(RefineOp op, PatternRewriter &rewriter) {
  Type from = op.getInput().getType();
  if (from != op.getType() && (!hasFlexibleUsers(op) || mostStatic(from, op.getType()) != from))
    return rewriter.notifyMatchFailure(op, "the type matters");
  rewriter.replaceOp(op, op.getInput());
  return success();
}

bool isLossless(DType from, DType to) {
  if (from == DType::Bool || to == DType::Bool || isFloat(from) != isFloat(to))
    return from == DType::Bool;
  return byteWidth(to) > byteWidth(from) &&
         (!contains(kSignedTypes, from) || contains(kSignedTypes, to));
}

LogicalResult simplifyCast(CastOp op, PatternRewriter &rewriter) {
  Value source = op.getInput();
  if (auto inner = source.getDefiningOp<CastOp>();
      inner && isLossless(dtypeOf(inner.getInput()), dtypeOf(source)))
    source = inner.getInput();
  else if (dtypeOf(source) != dtypeOf(op.getType()))
    return rewriter.notifyMatchFailure(op, "the cast changes values");
  return replaceOp(rewriter, op,
                   GraphBuilder(rewriter, op.getLoc()).cast(source, dtypeOf(op.getType())));
}

LogicalResult mergePermutes(PermuteOp op, PatternRewriter &rewriter) {
  IntList perm(op.getPerm());
  Value source = op.getInput();
  if (auto inner = source.getDefiningOp<PermuteOp>()) {
    source = inner.getInput();
    for (int64_t &axis : perm)
      axis = inner.getPerm()[axis];
  } else if (!llvm::is_sorted(perm)) {
    return rewriter.notifyMatchFailure(op, "the input is not permuted");
  }
  return replaceOp(rewriter, op, GraphBuilder(rewriter, op.getLoc()).permute(source, perm));
}

LogicalResult reshapeOfView(ReshapeOp op, PatternRewriter &rewriter) {
  Operation *inner = op.getInput().getDefiningOp();
  std::optional<IntList> sizes = constantInts(op.getShape());
  // A copied 0 reads the input's shape, and so does a -1 beside a 0.
  bool readsInput = sizes ? llvm::is_contained(*sizes, 0) : op.getZeroCopies();
  if (!isa_and_nonnull<ReshapeOp, SqueezeOp, UnsqueezeOp>(inner) || readsInput)
    return rewriter.notifyMatchFailure(op, "the input is no view, or its shape matters");
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(inner->getOperand(0)); });
  return success();
}

LogicalResult dropEmptyParts(ConcatOp op, PatternRewriter &rewriter) {
  auto parts = llvm::filter_to_vector(op.getInputs(),
                                      [&](Value part) { return sizesOf(part)[op.getAxis()] != 0; });
  if (parts.empty() || (parts.size() > 1 && parts.size() == op.getNumOperands()))
    return rewriter.notifyMatchFailure(op, "every part counts");
  return replaceOp(rewriter, op,
                   parts.size() == 1
                       ? parts[0]
                       : GraphBuilder(rewriter, op.getLoc()).concat(parts, int64_t(op.getAxis())));
}

bool isScalar(Value value, double expected, Value other) {
  return constantScalar(value) == expected && rankOf(value) <= rankOf(other);
}

LogicalResult dropFactorOfOne(MulOp op, PatternRewriter &rewriter) {
  for (unsigned side = 0; side < 2; ++side)
    if (isScalar(op.getOperand(side), 1, op.getOperand(1 - side)))
      return replaceOp(rewriter, op, op.getOperand(1 - side));
  return rewriter.notifyMatchFailure(op, "no factor is 1");
}

LogicalResult simplifyDiv(DivOp op, PatternRewriter &rewriter) {
  if (isScalar(op.getRhs(), 1, op.getLhs()))
    return replaceOp(rewriter, op, op.getLhs());
  auto root = op.getRhs().getDefiningOp<SqrtOp>();
  if (!root || !isScalar(op.getLhs(), 1, root))
    return rewriter.notifyMatchFailure(op, "neither x / 1 nor 1 / sqrt(x)");
  return replaceOp(rewriter, op,
                   GraphBuilder(rewriter, op.getLoc()).op("rsqrt", {root.getInput()}));
}

LogicalResult powerToProduct(PowOp op, PatternRewriter &rewriter) {
  Value x = op.getLhs();
  GraphBuilder b(rewriter, op.getLoc());
  if (isScalar(op.getRhs(), 2, x))
    return replaceOp(rewriter, op, b.mul(x, x));
  if (isScalar(op.getRhs(), 3, x) && dtypeOf(x) == DType::F32)
    return replaceOp(rewriter, op, b.mul(b.mul(x, x), x));
  return rewriter.notifyMatchFailure(op, "neither a square nor a cube");
}

/// The x and the axis of a reduction along one axis that keeps it.
template <typename Reduce> std::pair<Value, int64_t> reducedLine(Value value) {
  auto reduce = value ? value.getDefiningOp<Reduce>() : nullptr;
  return reduce && reduce.getKeepDims() && reduce.getAxes().size() == 1
             ? std::pair<Value, int64_t>(reduce.getInput(), reduce.getAxes()[0])
             : std::pair<Value, int64_t>();
}

/// With d = x - max(x): exp(d) / sum(exp(d)), and d - log(sum(exp(d))).
template <typename Op> LogicalResult recomposeSoftmax(Op op, PatternRewriter &rewriter) {
  constexpr bool kIsLog = std::is_same_v<Op, SubOp>;
  auto log = op.getRhs().template getDefiningOp<LogOp>();
  auto [terms, axis] = reducedLine<ReduceSumOp>(!kIsLog ? Value(op.getRhs())
                                                : log   ? Value(log.getInput())
                                                        : Value());
  auto exp = terms ? terms.template getDefiningOp<ExpOp>() : nullptr;
  auto shifted = exp ? exp.getInput().template getDefiningOp<SubOp>() : nullptr;
  if (!shifted || op.getLhs() != (kIsLog ? Value(shifted) : terms) ||
      reducedLine<ReduceMaxOp>(shifted.getRhs()) !=
          std::pair<Value, int64_t>(shifted.getLhs(), axis))
    return rewriter.notifyMatchFailure(op, "it is no softmax");
  return replaceOp(
      rewriter, op,
      GraphBuilder(rewriter, op.getLoc())
          .op(kIsLog ? "log_softmax" : "softmax", {shifted.getLhs()}, {{"axis", axis}}));
}

/// Where the sizes allow, `same_*` padding and a pooling's ceil mode become explicit pads.
template <typename Op> LogicalResult makePadsExplicit(Op op, PatternRewriter &rewriter) {
  constexpr bool kIsConv = std::is_same_v<Op, ConvOp>;
  const OpInfo info(op);
  const auto &attrs = info.as<std::conditional_t<kIsConv, ConvAttrs, PoolAttrs>>();
  const size_t count = attrs.strides.size(), first = attrs.layout == Layout::ChannelsLast ? 1 : 2;
  const Shape input = sizesOf(op.getInput()), output = sizesOf(op.getResult());
  bool roundsUp = false, countsPads = false;
  IntList kernel, pads(2 * count);
  if constexpr (kIsConv) {
    llvm::append_range(kernel, sizesOf(op.getWeight()).span().subspan(first, count));
  } else {
    llvm::append_range(kernel, attrs.kernel);
    roundsUp = attrs.ceilMode;
    countsPads =
        attrs.countPads && (attrs.padding != Padding::Explicit ||
                            llvm::any_of(attrs.pads, [](int64_t pad) { return pad != 0; }));
    if (attrs.countPads && !countsPads) {
      rewriter.modifyOpInPlace(op, [&] { op.setCountPads(false); });
      return success();
    }
  }
  if ((attrs.padding == Padding::Explicit && !roundsUp) || (roundsUp && countsPads))
    return rewriter.notifyMatchFailure(op, "the pads are explicit, or more would change the mean");
  for (size_t i = 0; i < count; ++i) {
    const bool isStatic = input[first + i] != kDynamic && output[first + i] != kDynamic;
    if (kernel[i] == kDynamic || (!isStatic && attrs.strides[i] != 1))
      return rewriter.notifyMatchFailure(op, "the pads depend on a dynamic size");
    const int64_t span = (kernel[i] - 1) * attrs.dilations[i] + 1,
                  size = isStatic ? input[first + i] : 1;
    auto [before, after] = resolvePads(attrs.padding, attrs.pads, i, size, span, attrs.strides[i]);
    pads[i] = before.value();
    pads[count + i] = std::max(
        after.value(),
        isStatic ? (output[first + i] - 1) * attrs.strides[i] + span - size - before.value() : 0);
    if (pads[count + i] > INT32_MAX ||
        (isStatic && roundsUp &&
         (size + pads[i] + pads[count + i] - span) / attrs.strides[i] + 1 != output[first + i]))
      return rewriter.notifyMatchFailure(op, "no pads give this size");
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.setPads(pads);
    op.setPadding("explicit");
    if constexpr (!kIsConv)
      op.setCeilMode(false);
  });
  return success();
}

LogicalResult inlineProvenBranch(IfOp op, PatternRewriter &rewriter) {
  std::optional<double> condition = constantScalar(op.getCondition());
  if (!condition)
    return rewriter.notifyMatchFailure(op, "the condition is not known");
  Block &branch = op.getRegion(*condition != 0 ? 0 : 1).front();
  Operation *yield = branch.getTerminator();
  rewriter.inlineBlockBefore(&branch, op);
  for (auto [result, value] : llvm::zip(op.getResults(), yield->getOperands()))
    replaceValue(rewriter, result, value);
  rewriter.eraseOp(yield);
  rewriter.eraseOp(op);
  return success();
}

LogicalResult dropProvenAssertion(AssertOp op, PatternRewriter &rewriter) {
  std::optional<ConstantData> holds = ConstantData::of(op.getCondition());
  if (!holds || llvm::is_contained(holds->bytes(), std::byte(0)))
    return rewriter.notifyMatchFailure(op, "the condition may be false");
  rewriter.eraseOp(op);
  return success();
}

} // namespace

void populateSimplifyPatterns(RewritePatternSet &patterns) {
  patterns.add(dropRefine)
      .add(simplifyCast)
      .add(mergePermutes)
      .add(reshapeOfView)
      .add(dropEmptyParts);
  patterns.add(dropFactorOfOne).add(simplifyDiv).add(powerToProduct).add(inlineProvenBranch);
  patterns.add(recomposeSoftmax<DivOp>).add(recomposeSoftmax<SubOp>).add(dropProvenAssertion);
  patterns.add(makePadsExplicit<ConvOp>)
      .add(makePadsExplicit<MaxPoolOp>)
      .add(makePadsExplicit<AvgPoolOp>);
}

} // namespace mlir::model
