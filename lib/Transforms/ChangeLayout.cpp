// Each window operator is wrapped in two permutes. The one after it then moves past every operator
// that can work in either layout, until it meets the one before the next window and they cancel.

#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Utilities.h"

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
  Converter(func::FuncOp function, Layout target)
      : rewriter(function.getContext()),
        layout(target == Layout::ChannelsLast ? "channels_last" : "channels_first"),
        toNew(target == Layout::ChannelsLast ? toLast : toFirst),
        toOld(target == Layout::ChannelsLast ? toFirst : toLast) {
    function.walk([&](Operation *op) {
      windowRanks |= isOldWindow(op) ? 1U << rankOf(op->getResult(0)) : 0;
    });
  }

  void convert(Operation *op) {
    if (!defOf(op) || op->getNumResults() != 1 || op->getNumOperands() == 0)
      return;
    auto rounded = dyn_cast<FakeQuantizeOp>(op);
    const bool isElementwise = hasFlag(op, OpFlags::Elementwise) ||
                               (rounded && rounded.getRounding() == "per_tensor"),
               takesAll = isElementwise || isa<ConcatOp>(op);
    const int64_t rank = rankOf(takesAll ? op->getResult(0) : op->getOperand(0));
    if (!(windowRanks >> rank & 1))
      return;
    if (auto permute = dyn_cast<PermuteOp>(op);
        permute && twinOf(permute.getInput()) && permute.getPerm() == ArrayRef(toNew(rank))) {
      (void)replaceOp(rewriter, op, twinOf(permute.getInput()));
      return;
    }
    SmallVector<Value> operands = OpInfo(op).operands;
    Attrs changes;
    IntList dropped;
    if (isOldWindow(op)) {
      changes.emplace_back("layout", layout);
    } else if (llvm::none_of(ArrayRef(operands).take_front(takesAll ? operands.size() : 1),
                             [&](Value value) { return rankOf(value) == rank && twinOf(value); })) {
      return;
    } else if (isa<ConcatOp, SoftmaxOp, LogSoftmaxOp>(op)) {
      changes.emplace_back("axis", toOld(rank)[op->getAttrOfType<IntegerAttr>("axis").getInt()]);
    } else if (isa<PadOp, SliceOp, ResizeOp>(op) ||
               (isa<ReduceMeanOp, ReduceSumOp, ReduceMaxOp, ReduceMinOp>(op) &&
                op->getNumOperands() == 1)) {
      IntList axes(op->getAttrOfType<DenseI64ArrayAttr>("axes").asArrayRef());
      if (auto keeps = op->getAttrOfType<BoolAttr>("keep_dims"); keeps && !keeps.getValue()) {
        dropped = axes;
        changes.emplace_back("keep_dims", true);
      }
      for (int64_t &axis : axes)
        axis = toOld(rank)[axis];
      changes.emplace_back("axes", axes);
    } else if (!isElementwise) {
      return;
    }

    rewriter.setInsertionPoint(op);
    GraphBuilder b(rewriter, op->getLoc());
    const bool isWeighted = isa<ConvOp, ConvTransposeOp>(op);
    for (auto [index, operand] : llvm::enumerate(operands))
      if (operand && (index == 0 || takesAll || (isWeighted && index != 2)))
        operand = inNewLayout(b, operand, rank);
    Value result = b.rebuild(op, operands, changes)->getResult(0);
    (void)replaceOp(rewriter, op, b.squeeze(b.permute(result, toOld(rank)), dropped));
  }

private:
  bool isOldWindow(Operation *op) const {
    return isa<ConvOp, ConvTransposeOp, MaxPoolOp, AvgPoolOp>(op) &&
           op->getAttrOfType<StringAttr>("layout") != layout;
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
  StringRef layout;
  /// The second also says where each axis of the old layout lies in the new.
  IntList (*toNew)(int64_t), (*toOld)(int64_t);
  /// A bit for each rank at which the function has a window operator.
  unsigned windowRanks = 0;
  DenseMap<std::pair<Value, int64_t>, Value> made;
};

void changeLayout(ModuleOp module, Layout target) {
  (void)forEachFunction(module, [&](func::FuncOp function) {
    Converter converter(function, target);
    for (Operation *op : undelegatedOps(function))
      converter.convert(op);
    eraseDeadOps(function);
    return success();
  });
}

struct ChannelsFirst : impl::ChannelsFirstBase<ChannelsFirst> {
  void runOnOperation() override { changeLayout(getOperation(), Layout::ChannelsFirst); }
};

struct ChannelsLast : impl::ChannelsLastBase<ChannelsLast> {
  void runOnOperation() override { changeLayout(getOperation(), Layout::ChannelsLast); }
};

} // namespace
} // namespace mlir::model
