#include "model-mlir/Partition/Epilogues.h"
#include "model-mlir/Partition/Passes.h"
#include "model-mlir/Transforms/FoldShapes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_FUSEACTIVATIONS
#include "model-mlir/Partition/Passes.h.inc"

namespace {

/// The operator that gives `value` to `user` alone, if nothing is fused after its sum.
template <typename... Ops> Operation *openProducer(Value value, Operation *user) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<Ops...>(op) && op->hasOneUse() && op->getBlock() == user->getBlock() &&
                 hasNoEpilogue(op)
             ? op
             : nullptr;
}

/// A quantized weight becomes a constant of its layer later.
bool isQuantizedWeight(Value weight) {
  while (isa_and_nonnull<PermuteOp, ReshapeOp>(weight.getDefiningOp()))
    weight = weight.getDefiningOp()->getOperand(0);
  return weight.getDefiningOp<DequantizeWeightOp>() != nullptr;
}

class Fuser {
public:
  Fuser(FunctionOpInterface function, const SupportTable *support, Epilogues takes)
      : function(function), rewriter(function.getContext()), support(support), takes(takes) {}

  void run() {
    SmallVector<Operation *> candidates;
    function.walk([&](Operation *op) {
      if (isCandidate(op))
        candidates.push_back(op);
    });
    if (candidates.empty())
      return;
    // Reading a size is no use of a value that is about to go.
    if (!takes.afterPartition)
      hoistShapeReads(function);
    if (takes.residual)
      analysis.emplace(function, ShapeAnalysis::Options{.learn = false});
    if (analysis && takes.afterPartition)
      visitThroughDelegates(*analysis, function.getFunctionBody());
    // A fusion erases only the candidate and a producer, which has had its turn.
    for (Operation *op : candidates) {
      if (auto clamp = dyn_cast<ClampOp>(op))
        fuseClamp(clamp);
      else if (auto add = dyn_cast<AddOp>(op))
        fuseResidual(add);
      else
        fuseActivation(op);
    }
  }

private:
  bool isCandidate(Operation *op) const {
    if (!isa<ClampOp>(op) && !(takes.residual && isa<AddOp>(op)) &&
        !(takes.activation && activationOf(op) != Activation::None))
      return false;
    // Values that have a storage are past fusing.
    auto region = dyn_cast<DelegateOp>(op->getParentOp());
    const bool isInScope = takes.afterPartition
                               ? region && region.getBackend() == StringRef(support->backend) &&
                                     encodingText(op->getResult(0).getType()).empty()
                               : !region;
    return isInScope && dtypeOf(op->getResult(0)) == DType::F32;
  }

  bool isTaken(Operation *op) const {
    OpInfo info(op);
    if (auto layer = dyn_cast<LayerOpInterface>(op))
      info.infos[layer.getWeightMutable().getOperandNumber()].owned |=
          isQuantizedWeight(layer.getWeight());
    return support && !support->refusal(info.use());
  }

  /// clamp(linear, conv or add) -> linear, conv or add {min, max}
  void fuseClamp(ClampOp clamp) {
    auto producer = cast_or_null<ClampedOpInterface>(
        openProducer<AddOp, ConvOp, LinearOp, QuantizedLinearOp>(clamp.getInput(), clamp));
    if (!producer || !(clamp.getMin() < clamp.getMax()))
      return;
    const bool mustStayTaken = isTaken(producer);
    if (takes.clamp || !mustStayTaken)
      fuse(clamp, producer, mustStayTaken, [&](ClampedOpInterface fused) {
        fused.setMin(clamp.getMin());
        fused.setMax(clamp.getMax());
      });
  }

  /// gelu(linear or conv) -> linear or conv {activation = "gelu"}, and so for the other activations
  void fuseActivation(Operation *op) {
    if (auto layer = cast_or_null<LayerOpInterface>(
            openProducer<ConvOp, LinearOp, QuantizedLinearOp>(op->getOperand(0), op)))
      fuse(op, layer, /*mustBeTaken=*/true,
           [&](LayerOpInterface fused) { fused.setActivation(activationOf(op)); });
  }

  /// (linear or conv) + r -> linear or conv residual(r), where r is not broadcast
  void fuseResidual(AddOp add) {
    if ((!takes.clamp && !hasNoEpilogue(add)) ||
        !analysis->haveEqualShapes(add.getLhs(), add.getRhs()))
      return;
    for (auto [sum, residual] : bothOrders(add)) {
      auto layer = cast_or_null<LayerOpInterface>(
          openProducer<ConvOp, LinearOp, QuantizedLinearOp>(sum, add));
      if (layer && !layer.getResidual() &&
          fuse(add, layer, /*mustBeTaken=*/true, [&, residual = residual](LayerOpInterface fused) {
            fused.getResidualMutable().assign(residual);
            fused.setMin(add.getMin());
            fused.setMax(add.getMax());
          }))
        return;
    }
  }

  /// The fused operator stands where `op` did, since a residual may be defined after the producer.
  template <typename Producer, typename Change>
  bool fuse(Operation *op, Producer producer, bool mustBeTaken, const Change &change) {
    rewriter.setInsertionPoint(op);
    Operation *fused = GraphBuilder(rewriter, producer.getLoc()).clone(producer, change);
    if (mustBeTaken && !isTaken(fused)) {
      rewriter.eraseOp(fused);
      return false;
    }
    if (analysis) {
      analysis->transfer(op->getResult(0), fused->getResult(0));
      analysis->forget(op);
      analysis->forget(producer);
    }
    (void)replaceOp(rewriter, op, fused->getResult(0));
    rewriter.eraseOp(producer);
    return true;
  }

  FunctionOpInterface function;
  IRRewriter rewriter;
  const SupportTable *support;
  const Epilogues takes;
  std::optional<ShapeAnalysis> analysis;
};

struct FuseActivations : impl::FuseActivationsBase<FuseActivations> {
  FuseActivations(BackendRegistry backends, const FuseActivationsOptions &options)
      : Base(options), backends(std::move(backends)) {}

  void runOnOperation() override {
    const SupportTable *support = nullptr;
    Epilogues takes{clamps, activations || native, residuals || native};
    if (native || !backend.empty()) {
      Result<const Backend *> found = backends.find(native ? "native" : backend.getValue());
      if (!found.ok()) {
        emitError(getOperation().getLoc(), found.message());
        return signalPassFailure();
      }
      support = &(*found)->support();
    }
    for (FunctionOpInterface function : functionsOf(getOperation()))
      fuseEpilogues(function, support, takes);
  }

  BackendRegistry backends;
};

} // namespace

void fuseEpilogues(FunctionOpInterface function, const SupportTable *support, Epilogues takes) {
  Fuser(function, support, takes).run();
}

std::unique_ptr<Pass> createFuseActivations(BackendRegistry backends,
                                            const FuseActivationsOptions &options) {
  return std::make_unique<FuseActivations>(std::move(backends), options);
}

} // namespace mlir::model
