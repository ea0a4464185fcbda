#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Partition/Epilogues.h"
#include "model-mlir/Partition/Passes.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_PARTITIONBACKEND
#include "model-mlir/Partition/Passes.h.inc"

namespace {

/// A host's table need not know of the epilogues that its back end did not ask for.
const char *unaskedEpilogue(Operation *op, Epilogues takes) {
  auto layer = dyn_cast<LayerOpInterface>(op);
  if (layer && !takes.residual && layer.getResidual())
    return "a residual is fused into it";
  if (layer && !takes.activation && layer.getActivation() != Activation::None)
    return "an activation is fused into it";
  auto clamped = dyn_cast<ClampedOpInterface>(op);
  return clamped && !takes.clamp && !isa<ClampOp>(op) && isClamped(clamped)
             ? "a clamp is fused into it"
             : nullptr;
}

struct PartitionBackend : impl::PartitionBackendBase<PartitionBackend> {
  PartitionBackend(BackendRegistry backends, const PartitionBackendOptions &options)
      : Base(options), backends(std::move(backends)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    if (Result<const Backend *> found = backends.find(backend.getValue()); found.ok() && prepare)
      preparationFor(**found).getDependentDialects(registry);
  }

  void runOnOperation() override {
    Result<const Backend *> found = backends.find(backend.getValue());
    if (!found.ok()) {
      emitError(getOperation().getLoc(), found.message());
      return signalPassFailure();
    }
    const Backend &chosen = **found;
    if (OpPassManager passes = preparationFor(chosen);
        prepare && failed(runPipeline(passes, getOperation())))
      return signalPassFailure();
    const Epilogues takes = chosen.epilogues({});
    auto veto = [&](Operation *op) { return unaskedEpilogue(op, takes); };
    for (FunctionOpInterface function : functionsOf(getOperation())) {
      partition(function, {.support = chosen.support(), .veto = veto}, remarks);
      if (takes.afterPartition)
        fuseEpilogues(function, &chosen.support(), takes);
    }
  }

  BackendRegistry backends;
};

} // namespace

std::unique_ptr<Pass> createPartitionBackend(BackendRegistry backends,
                                             const PartitionBackendOptions &options) {
  return std::make_unique<PartitionBackend>(std::move(backends), options);
}

} // namespace mlir::model
