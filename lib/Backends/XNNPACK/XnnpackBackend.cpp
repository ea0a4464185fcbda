#include "SplitSharedBias.h"
#include "model-mlir/Backends/XNNPACK/Passes.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Partition/Weights.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_PARTITIONXNNPACK
#include "model-mlir/Backends/XNNPACK/Passes.h.inc"

namespace {

class XnnpackBackend final : public Backend {
public:
  const SupportTable &support() const override { return kXnnpackSupport; }

  TypeSet weightTypes(const CompileOptions &) const override { return kWeightTypes | kByteTypes; }

  Epilogues epilogues(const CompileOptions &) const override { return {.clamp = true}; }

  Status addPartition(OpPassManager &passes, const CompileOptions &options) const override {
    passes.addPass(
        createPartitionXnnpack({options.dynamicLinear, options.sharedOnly, /*prepare=*/false}));
    return {};
  }
};

struct PartitionXnnpack : impl::PartitionXnnpackBase<PartitionXnnpack> {
  using Base::Base;

  void runOnOperation() override {
    if (OpPassManager passes =
            preparationFor(*createXnnpackBackend(), {.dynamicLinear = dynamicLinear || sharedOnly});
        prepare && failed(runPipeline(passes, getOperation())))
      return signalPassFailure();
    const DenseSet<Operation *> dynamic =
        findDynamicLinears(getOperation(), dynamicLinear, sharedOnly);
    splitSharedBiases(getOperation(), [&](Operation *op) {
      return !dynamic.contains(op) && !isa<DelegateOp>(op->getParentOp());
    });
    auto staysOutside = [&](OpOperand &use) {
      return dynamic.contains(use.getOwner()) &&
             &use != &cast<LinearOp>(use.getOwner()).getInputMutable();
    };
    for (FunctionOpInterface function : functionsOf(getOperation()))
      partition(function, {.support = kXnnpackSupport, .staysOutside = staysOutside}, remarks);
  }
};

} // namespace

std::shared_ptr<Backend> createXnnpackBackend() { return std::make_shared<XnnpackBackend>(); }

} // namespace mlir::model
