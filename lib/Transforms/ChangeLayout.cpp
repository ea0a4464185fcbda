// Each window operator is wrapped in two permutes. The one after it then moves past every operator
// that can work in either layout, until it meets the one before the next window and they cancel.

#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_CHANNELSFIRST
#define GEN_PASS_DEF_CHANNELSLAST
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

IntList toLast(int64_t rank) {
  IntList perm = iota(0, rank);
  std::rotate(perm.begin() + 1, perm.begin() + 2, perm.end());
  return perm;
}

IntList toFirst(int64_t rank) {
  IntList perm = iota(0, rank);
  std::rotate(perm.begin() + 1, perm.end() - 1, perm.end());
  return perm;
}

class Converter {
public:
  Converter(FunctionOpInterface function, Layout target)
      : rewriter(function.getContext()), layout(target),
        toNew(target == Layout::ChannelsLast ? toLast : toFirst),
        toOld(target == Layout::ChannelsLast ? toFirst : toLast) {
    function.walk([&](Operation *op) {
      windowRanks |= isOldWindow(op) ? 1U << rankOf(op->getResult(0)) : 0;
    });
    if (target == Layout::ChannelsLast && windowRanks)
      findShuffles(function);
  }

  /// window(x) -> permute(window(permute(x))), and op(permute(x)) -> permute(op(x))
  void convert(Operation *op) {
    if (!defOf(op) || op->getNumResults() != 1 || op->getNumOperands() == 0)
      return;
    if (const int64_t groups = shuffles.lookup(op))
      return convertShuffle(op, groups);
    auto rounded = dyn_cast<FakeQuantizeOp>(op);
    const bool isElementwise = hasFlag(op, OpFlags::Elementwise) ||
                               (rounded && rounded.getRounding() == InputRounding::PerTensor),
               takesAll = isElementwise || isa<ConcatOp>(op);
    const int64_t rank = rankOf(takesAll ? op->getResult(0) : op->getOperand(0));
    if (!(windowRanks >> rank & 1))
      return;
    if (auto permute = dyn_cast<PermuteOp>(op);
        permute && twinOf(permute.getInput()) && permute.getPerm() == ArrayRef(toNew(rank))) {
      (void)replaceOp(rewriter, op, twinOf(permute.getInput()));
      return;
    }
    auto hasTwin = [&](Value value) { return rankOf(value) == rank && twinOf(value); };
    const bool followsWindow =
        llvm::any_of(op->getOperands().take_front(takesAll ? op->getNumOperands() : 1), hasTwin);
    if (!isOldWindow(op) && !(followsWindow && (isElementwise || namesItsAxes(op))))
      return;

    rewriter.setInsertionPoint(op);
    GraphBuilder b(rewriter, op->getLoc());
    IntList dropped;
    Value result = b.rebuild(op, [&](Operation *copy) {
      for (OpOperand &use : copy->getOpOperands())
        if (takesAll || isImage(use))
          use.set(inNewLayout(b, use.get(), rank));
      dropped = changeAttributes(copy, rank);
    });
    (void)replaceOp(rewriter, op, b.squeeze(b.permute(result, toOld(rank)), dropped));
  }

private:
  /// The reshape that `op` undoes, if a permute between the two only swaps axes 1 and 2.
  static ReshapeOp splitBefore(Operation *op) {
    auto swap = isa<ReshapeOp>(op) ? op->getOperand(0).getDefiningOp<PermuteOp>() : nullptr;
    if (!swap || rankOf(op->getResult(0)) < 3)
      return nullptr;
    IntList perm = iota(0, rankOf(op->getResult(0)) + 1);
    std::swap(perm[1], perm[2]);
    return swap.getPerm() == ArrayRef(perm) ? swap.getInput().getDefiningOp<ReshapeOp>() : nullptr;
  }

  /// A shuffle cuts the channels into groups, and takes one from each in turn.
  void findShuffles(FunctionOpInterface function) {
    std::optional<ShapeAnalysis> analysis;
    for (Operation *op : undelegatedOps(function)) {
      ReshapeOp split = splitBefore(op);
      if (!split)
        continue;
      if (!analysis)
        analysis.emplace(function, ShapeAnalysis::Options{.learn = false});
      if (!analysis->haveEqualShapes(split.getInput(), op->getResult(0)))
        continue;
      const Dims whole = analysis->shapeOf(split.getInput()), cut = analysis->shapeOf(split);
      if (whole[1].isKnown() && cut[1].isKnown() && cut[2].isKnown() && whole[1].value() > 0 &&
          (cut[1] * cut[2]).is(whole[1].value()) && analysis->areEqual(whole[0], cut[0]))
        shuffles[op] = cut[1].value();
    }
  }

  /// The channels are shuffled where they lie, along the last axis.
  void convertShuffle(Operation *op, int64_t groups) {
    ReshapeOp split = splitBefore(op);
    Value twin = split ? twinOf(split.getInput()) : Value();
    if (!twin || sizesOf(twin).back() == kDynamic)
      return;
    rewriter.setInsertionPoint(op);
    GraphBuilder b(rewriter, op->getLoc());
    const int64_t rank = rankOf(twin), channels = sizesOf(twin).back();
    auto withLastAxes = [&](Value value, ArrayRef<int64_t> last) {
      IntList sizes(rank - 1, 0);
      llvm::append_range(sizes, last);
      return b.op<ReshapeOp>(value, b.shape(sizes), /*zero_copies=*/true);
    };
    IntList perm = iota(0, rank + 1);
    std::swap(perm[rank - 1], perm[rank]);
    Value swapped = b.permute(withLastAxes(twin, {groups, channels / groups}), perm);
    (void)replaceOp(rewriter, op, b.permute(withLastAxes(swapped, channels), toOld(rank)));
  }

  bool isOldWindow(Operation *op) const {
    return isa<ConvOp, ConvTransposeOp, MaxPoolOp, AvgPoolOp>(op) &&
           cast<WindowOpInterface>(op).getLayout() != layout;
  }

  /// Such an operator works in any layout, once its axes are renumbered.
  static bool namesItsAxes(Operation *op) {
    return isa<ConcatOp, SoftmaxOp, LogSoftmaxOp, PadOp, SliceOp, ResizeOp>(op) ||
           (isa<ReduceMeanOp, ReduceSumOp, ReduceMaxOp, ReduceMinOp>(op) &&
            !cast<ReduceOpInterface>(op).getKept());
  }

  /// Whether an operand has a channel axis: the input, and all of a convolution's but its bias.
  static bool isImage(OpOperand &use) {
    auto isBias = [&](auto conv) {
      return llvm::any_of(conv.getBiasMutable(), [&](OpOperand &bias) { return &bias == &use; });
    };
    if (auto conv = dyn_cast<ConvOp>(use.getOwner()))
      return !isBias(conv);
    if (auto conv = dyn_cast<ConvTransposeOp>(use.getOwner()))
      return !isBias(conv);
    return use.getOperandNumber() == 0;
  }

  /// A reduction now keeps its axes, so that its result can be permuted back. Gives those that it
  /// used to drop.
  IntList changeAttributes(Operation *op, int64_t rank) const {
    const IntList place = toOld(rank);
    IntList dropped;
    if (auto reduction = dyn_cast<ReduceOpInterface>(op); reduction && !reduction.getKeepDims()) {
      dropped = IntList(reduction.getAxes());
      reduction.setKeepDims(true);
    }
    if (auto window = dyn_cast<WindowOpInterface>(op))
      window.setLayout(layout);
    else if (auto single = dyn_cast<AxisOpInterface>(op))
      single.setAxis(place[single.getAxis()]);
    else if (auto several = dyn_cast<AxesOpInterface>(op))
      several.setAxes(
          llvm::map_to_vector(several.getAxes(), [&](int64_t axis) { return place[axis]; }));
    return dropped;
  }

  /// The value in the new layout that this one is a permutation of.
  Value twinOf(Value value) const {
    auto permute = value.getDefiningOp<PermuteOp>();
    return permute && rankOf(value) >= 3 && permute.getPerm() == ArrayRef(toOld(rankOf(value)))
               ? permute.getInput()
               : Value();
  }

  Value inNewLayout(GraphBuilder &b, Value value, int64_t rank) {
    if (Value twin = rankOf(value) == rank ? twinOf(value) : Value())
      return twin;
    if (rankOf(value) < rank &&
        llvm::all_of(sizesOf(value), [](int64_t size) { return size == 1; }))
      return value;
    Value &permuted = made[{value, rank}];
    if (!permuted) {
      OpBuilder::InsertionGuard guard(rewriter);
      rewriter.setInsertionPointAfterValue(value);
      permuted = b.permute(b.toRank(value, rank), toNew(rank));
    }
    return permuted;
  }

  IRRewriter rewriter;
  Layout layout;
  /// The second also says where each axis of the old layout lies in the new.
  IntList (*toNew)(int64_t), (*toOld)(int64_t);
  /// A bit for each rank at which the function has a window operator.
  unsigned windowRanks = 0;
  DenseMap<std::pair<Value, int64_t>, Value> made;
  /// The last reshape of each, with its groups.
  DenseMap<Operation *, int64_t> shuffles;
};

void changeLayout(ModuleOp module, Layout target) {
  for (FunctionOpInterface function : functionsOf(module)) {
    Converter converter(function, target);
    for (Operation *op : undelegatedOps(function))
      converter.convert(op);
    eraseDeadOps(function);
  }
}

struct ChannelsFirst : impl::ChannelsFirstBase<ChannelsFirst> {
  void runOnOperation() override { changeLayout(getOperation(), Layout::ChannelsFirst); }
};

struct ChannelsLast : impl::ChannelsLastBase<ChannelsLast> {
  void runOnOperation() override { changeLayout(getOperation(), Layout::ChannelsLast); }
};

} // namespace
} // namespace mlir::model
