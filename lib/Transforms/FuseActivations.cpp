#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model {
#define GEN_PASS_DEF_FUSEACTIVATIONS
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

/// The linear or convolution that gives `value` to one user, if nothing is fused after its sum.
Operation *weightedProducer(Value value) {
  Operation *op =
      soleProducer<LinearOp>(value) ? value.getDefiningOp() : soleProducer<ConvOp>(value);
  return op && hasNoEpilogue(op) ? op : nullptr;
}

bool nativeTakes(Operation *op) {
  if (!op)
    return false;
  OpInfo info(op);
  // A quantized weight becomes a constant of its layer later.
  Operation *weight = info.operands[1].getDefiningOp();
  while (isa_and_nonnull<PermuteOp, ReshapeOp>(weight))
    weight = weight->getOperand(0).getDefiningOp();
  info.infos[1].owned |= isa_and_nonnull<DequantizeWeightOp>(weight);
  return !kNativeSupport.refusal(info.use());
}

class Fuser {
public:
  Fuser(func::FuncOp function, bool native)
      : analysis(function, {.learn = false}), rewriter(function.getContext()), native(native) {}

  void fuse(Operation *op) {
    if (auto clamp = dyn_cast<ClampOp>(op)) {
      Operation *producer = soleProducer<AddOp>(clamp.getInput());
      producer =
          producer && hasNoEpilogue(producer) ? producer : weightedProducer(clamp.getInput());
      if (producer && dtypeOf(clamp.getType()) == DType::F32 && clamp.getMin() < clamp.getMax())
        replace(op, producer, {}, {{"min", clamp.getMinAttr()}, {"max", clamp.getMaxAttr()}});
    } else if (native && isa<GeluOp, GeluTanhOp, HardSwishOp, SigmoidOp, SiluOp, TanhOp>(op)) {
      if (Operation *producer = weightedProducer(op->getOperand(0)); nativeTakes(producer))
        replace(op, producer, {}, {{"activation", op->getName().stripDialect()}});
    } else if (auto add = dyn_cast<AddOp>(op); add && native) {
      for (unsigned side = 0; side < 2; ++side) {
        Operation *producer = weightedProducer(add.getOperand(side));
        if (nativeTakes(producer) && !OpInfo(producer).operands[3] &&
            analysis.haveEqualShapes(add.getLhs(), add.getRhs()))
          return replace(op, producer, add.getOperand(1 - side),
                         {{"min", add.getMinAttr()}, {"max", add.getMaxAttr()}});
      }
    }
  }

private:
  /// The fused operator stands where `op` did, since a residual may be defined after the producer.
  void replace(Operation *op, Operation *producer, Value residual, ArrayRef<AttrInit> changes) {
    if (producer->getBlock() != op->getBlock() || !producer->hasOneUse())
      return;
    SmallVector<Value> operands = OpInfo(producer).operands;
    if (residual)
      operands[3] = residual;
    rewriter.setInsertionPoint(op);
    Operation *fused =
        GraphBuilder(rewriter, producer->getLoc()).rebuild(producer, operands, changes);
    analysis.transfer(op->getResult(0), fused->getResult(0));
    analysis.forget(op);
    analysis.forget(producer);
    (void)replaceOp(rewriter, op, fused->getResult(0));
    rewriter.eraseOp(producer);
  }

  ShapeAnalysis analysis;
  IRRewriter rewriter;
  bool native;
};

struct FuseActivations : impl::FuseActivationsBase<FuseActivations> {
  using Base::Base;

  void runOnOperation() override {
    (void)forEachFunction(getOperation(), [&](func::FuncOp function) {
      hoistShapeReads(function);
      Fuser fuser(function, native);
      function.walk([&](Operation *op) {
        if (!op->getParentOfType<DelegateOp>())
          fuser.fuse(op);
      });
      return success();
    });
  }
};

} // namespace
} // namespace mlir::model
