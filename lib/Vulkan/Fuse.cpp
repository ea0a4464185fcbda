// Fusing after partitioning leaves the operators that stay on the CPU as its back ends want them.

#include "Steps.h"

namespace mlir::model {

/// The operator that gives `value` to one user, if nothing is fused after its sum.
template <typename... Ops> static Operation *openProducer(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<Ops...>(op) && op->hasOneUse() && hasNoEpilogue(op) ? op : nullptr;
}

/// Gives the operator that now does `op`'s work too, or null.
static Operation *absorb(Operation *op, ShapeAnalysis &analysis) {
  Operation *producer = nullptr;
  if (isa<GeluOp, GeluTanhOp, HardSwishOp, SigmoidOp, SiluOp, TanhOp>(op)) {
    producer = openProducer<LinearOp, ConvOp>(op->getOperand(0));
    if (producer)
      producer->setAttr("activation",
                        StringAttr::get(op->getContext(), op->getName().stripDialect()));
    return producer;
  }
  if (auto clamp = dyn_cast<ClampOp>(op); clamp && clamp.getMin() < clamp.getMax()) {
    producer = openProducer<LinearOp, ConvOp, AddOp>(clamp.getInput());
  } else if (auto add = dyn_cast<AddOp>(op);
             add && analysis.haveEqualShapes(add.getLhs(), add.getRhs())) {
    for (unsigned side = 0; side < 2 && !producer; ++side) {
      Operation *candidate = openProducer<LinearOp, ConvOp>(add.getOperand(side));
      if (!candidate || OpInfo(candidate).operands[3])
        continue;
      producer = candidate;
      auto linear = dyn_cast<LinearOp>(producer);
      (linear ? linear.getResidualMutable() : cast<ConvOp>(producer).getResidualMutable())
          .assign(add.getOperand(1 - side));
    }
  }
  if (producer)
    for (StringRef name : {"min", "max"})
      producer->setAttr(name, op->getAttr(name));
  return producer;
}

void fuseVulkanRegions(func::FuncOp function) {
  Bounds bounds(function);
  for (DelegateOp region : untaggedRegions(function)) {
    for (Operation &op : llvm::make_early_inc_range(region.getBody().front())) {
      Operation *producer = absorb(&op, bounds.analysis);
      if (!producer)
        continue;
      // A residual may be defined after the producer.
      producer->moveBefore(&op);
      op.replaceAllUsesWith(producer);
      bounds.analysis.forget(&op);
      op.erase();
    }
  }
}

} // namespace mlir::model
