// Local simplifications that need no analysis.

#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Dialect/Patterns.h"

namespace mlir::model {
namespace {

/// refine(x) -> x, where it only forgets sizes
LogicalResult dropRefine(RefineOp op, PatternRewriter &rewriter) {
  const Type from = op.getInput().getType();
  if (!hasFlexibleUsers(op) || mostStatic(from, op.getType()) != from)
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

/// cast(cast(x)) -> cast(x), where the first loses nothing
LogicalResult mergeCasts(CastOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<CastOp>();
  if (!inner || !isLossless(dtypeOf(inner.getInput()), dtypeOf(inner.getResult())))
    return rewriter.notifyMatchFailure(op, "the input is no cast that keeps every value");
  GraphBuilder b(rewriter, op.getLoc());
  return replaceOp(rewriter, op, b.cast(inner.getInput(), dtypeOf(op.getType())));
}

/// permute(permute(x)) -> permute(x)
LogicalResult mergePermutes(PermuteOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<PermuteOp>();
  if (!inner)
    return rewriter.notifyMatchFailure(op, "the input is not permuted");
  IntList perm(op.getPerm());
  for (int64_t &axis : perm)
    axis = inner.getPerm()[axis];
  return replaceOp(rewriter, op,
                   GraphBuilder(rewriter, op.getLoc()).permute(inner.getInput(), perm));
}

/// reshape(reshape, squeeze or unsqueeze(x), s) -> reshape(x, s)
LogicalResult reshapeOfView(ReshapeOp op, PatternRewriter &rewriter) {
  Operation *inner = op.getInput().getDefiningOp();
  std::optional<IntList> sizes = constantInts(op.getShape());
  // The result must follow from `s` and the number of elements alone. With `zero_copies`, a 0
  // stands for a size of the input. Without, it leaves a -1 beside it nothing to be inferred from.
  const bool readsInput = sizes ? llvm::is_contained(*sizes, 0) : op.getZeroCopies();
  if (!isa_and_nonnull<ReshapeOp, SqueezeOp, UnsqueezeOp>(inner) || readsInput)
    return rewriter.notifyMatchFailure(op, "the input is no view, or its shape matters");
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(inner->getOperand(0)); });
  return success();
}

/// concat(x, empty, y) -> concat(x, y)
LogicalResult dropEmptyParts(ConcatOp op, PatternRewriter &rewriter) {
  auto parts = llvm::filter_to_vector(op.getInputs(),
                                      [&](Value part) { return sizesOf(part)[op.getAxis()] != 0; });
  if (parts.empty() || parts.size() == op.getNumOperands())
    return rewriter.notifyMatchFailure(op, "every part counts");
  return replaceOp(rewriter, op,
                   parts.size() == 1
                       ? parts[0]
                       : GraphBuilder(rewriter, op.getLoc()).concat(parts, op.getAxis()));
}

bool isScalar(Value value, double expected, Value other) {
  return constantScalar(value) == expected && rankOf(value) <= rankOf(other);
}

/// 1 / sqrt(x) -> rsqrt(x)
LogicalResult formRsqrt(DivOp op, PatternRewriter &rewriter) {
  auto root = op.getRhs().getDefiningOp<SqrtOp>();
  if (!root || !isScalar(op.getLhs(), 1, root))
    return rewriter.notifyMatchFailure(op, "it is not 1 / sqrt(x)");
  return replaceOp(rewriter, op, GraphBuilder(rewriter, op.getLoc()).op<RsqrtOp>(root.getInput()));
}

/// pow(x, 2) -> x * x, and pow(x, 3) -> x * x * x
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

/// With d = x - max(x): exp(d) / sum(exp(d)) -> softmax(x), and
/// d - log(sum(exp(d))) -> log_softmax(x)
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
  using Fused = std::conditional_t<kIsLog, LogSoftmaxOp, SoftmaxOp>;
  GraphBuilder b(rewriter, op.getLoc());
  return replaceOp(rewriter, op, b.op<Fused>(shifted.getLhs(), axis));
}

/// The pads before and then after each axis that give a window operator its present result, with
/// explicit padding and rounding down. Nothing if they depend on a dynamic size.
std::optional<IntList> explicitPads(WindowOpInterface op, ArrayRef<int64_t> kernel, bool roundsUp) {
  const size_t count = kernel.size(), first = op.getLayout() == Layout::ChannelsLast ? 1 : 2;
  const Shape input = sizesOf(op.getInput()), output = sizesOf(op->getResult(0));
  IntList pads(2 * count);
  for (size_t i = 0; i < count; ++i) {
    const int64_t stride = op.getStrides()[i], results = output[first + i];
    const bool isStatic = input[first + i] != kDynamic && results != kDynamic;
    // With a stride of 1 every size gets the same pads, so any can stand in for a dynamic one.
    if (kernel[i] == kDynamic || (!isStatic && stride != 1))
      return std::nullopt;
    const int64_t span = (kernel[i] - 1) * op.getDilations()[i] + 1,
                  size = isStatic ? input[first + i] : 1;
    auto [before, after] = resolvePads(op.getPadding(), op.getPads(), i, size, span, stride);
    // A last window that was rounded up reaches past the stated pads.
    const int64_t reach = isStatic ? (results - 1) * stride + span - size - before.value() : 0;
    pads[i] = before.value();
    pads[count + i] = std::max(after.value(), reach);
    if (pads[count + i] > INT32_MAX ||
        (isStatic && roundsUp && (size + pads[i] + pads[count + i] - span) / stride + 1 != results))
      return std::nullopt;
  }
  return pads;
}

/// conv {padding = "same_upper"} -> conv {pads = [...]}
LogicalResult padConvExplicitly(ConvOp op, PatternRewriter &rewriter) {
  if (op.getPadding() == Padding::Explicit)
    return rewriter.notifyMatchFailure(op, "the pads are explicit");
  const Shape weight = sizesOf(op.getWeight());
  const std::optional<IntList> pads = explicitPads(
      op,
      {weight.begin() + (op.getLayout() == Layout::ChannelsLast ? 1 : 2), op.getStrides().size()},
      /*roundsUp=*/false);
  if (!pads)
    return rewriter.notifyMatchFailure(op, "no fixed pads give its sizes");
  rewriter.modifyOpInPlace(op, [&] {
    op.setPads(*pads);
    op.setPadding(Padding::Explicit);
  });
  return success();
}

/// pool {count_pads} -> pool, where there are no pads
template <typename Op> LogicalResult dropPadCounting(Op op, PatternRewriter &rewriter) {
  if (!op.getCountPads() || op.getPadding() != Padding::Explicit ||
      llvm::any_of(op.getPads(), [](int64_t pad) { return pad != 0; }))
    return rewriter.notifyMatchFailure(op, "it counts no pads, or has some");
  rewriter.modifyOpInPlace(op, [&] { op.setCountPads(false); });
  return success();
}

/// pool {padding = "same_upper"} or pool {ceil_mode} -> pool {pads = [...]}
template <typename Op> LogicalResult padPoolExplicitly(Op op, PatternRewriter &rewriter) {
  if (op.getCeilMode() ? op.getCountPads() : op.getPadding() == Padding::Explicit)
    return rewriter.notifyMatchFailure(op, "the pads are explicit, or more would change the mean");
  const std::optional<IntList> pads = explicitPads(op, op.getKernel(), op.getCeilMode());
  if (!pads)
    return rewriter.notifyMatchFailure(op, "no fixed pads give its sizes");
  rewriter.modifyOpInPlace(op, [&] {
    op.setPads(*pads);
    op.setPadding(Padding::Explicit);
    op.setCeilMode(false);
  });
  return success();
}

/// if true {a} else {b} -> a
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

/// assert(true) -> nothing
LogicalResult dropProvenAssertion(AssertOp op, PatternRewriter &rewriter) {
  std::optional<ConstantData> holds = ConstantData::of(op.getCondition());
  if (!holds || llvm::is_contained(holds->bytes(), std::byte(0)))
    return rewriter.notifyMatchFailure(op, "the condition may be false");
  rewriter.eraseOp(op);
  return success();
}

} // namespace

void populateSimplifyPatterns(RewritePatternSet &patterns) {
  patterns.add(dropRefine).add(mergeCasts).add(mergePermutes).add(reshapeOfView);
  patterns.add(dropEmptyParts).add(formRsqrt).add(powerToProduct);
  patterns.add(recomposeSoftmax<DivOp>).add(recomposeSoftmax<SubOp>);
  patterns.add(inlineProvenBranch).add(dropProvenAssertion);
  patterns.add(dropPadCounting<MaxPoolOp>).add(dropPadCounting<AvgPoolOp>);
  patterns.add(padConvExplicitly)
      .add(padPoolExplicitly<MaxPoolOp>)
      .add(padPoolExplicitly<AvgPoolOp>);
}

} // namespace mlir::model
