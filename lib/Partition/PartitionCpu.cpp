// The ownership rules of the two CPU back ends.

#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Quantization/Passes.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model {
#define GEN_PASS_DEF_PARTITIONNATIVE
#define GEN_PASS_DEF_PARTITIONXNNPACK
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

/// The linears whose weights the dynamic-linear rule leaves unpacked.
DenseSet<Operation *> findDynamicLinears(ModuleOp module, bool enabled, bool sharedOnly) {
  DenseSet<Operation *> linears;
  for (const auto &[weight, users] : usersByWeight(module))
    for (Operation *user : users)
      if (enabled && isa<LinearOp>(user) && dtypeOf(user->getOperand(1)) == DType::F32 &&
          (!sharedOnly || users.size() > 1))
        linears.insert(user);
  return linears;
}

OpPassManager cpuPreparation(bool keepWeights, bool native) {
  OpPassManager passes(ModuleOp::getOperationName());
  addQuantizedImportPasses(passes);
  addRecomposingPasses(passes, keepWeights);
  passes.addPass(createChannelsLast());
  addEpiloguePasses(passes, native);
  // With no options there is nothing to refuse.
  std::ignore = addQuantizePasses(passes, {}, false);
  if (native)
    addNativePasses(passes);
  return passes;
}

void partitionAll(ModuleOp module, const PartitionRules &rules, bool remarks) {
  (void)forEachFunction(module, [&](func::FuncOp function) {
    partition(function, rules, remarks);
    return success();
  });
}

struct PartitionXnnpack : impl::PartitionXnnpackBase<PartitionXnnpack> {
  using Base::Base;

  void runOnOperation() override {
    if (OpPassManager passes = cpuPreparation(!dynamicLinear, false);
        prepare && failed(runPipeline(passes, getOperation())))
      return signalPassFailure();
    const DenseSet<Operation *> dynamic =
        findDynamicLinears(getOperation(), dynamicLinear, sharedOnly);
    splitSharedBiases(getOperation(), [&](Operation *op) {
      return !dynamic.contains(op) && !isa<DelegateOp>(op->getParentOp());
    });
    partitionAll(getOperation(),
                 {kXnnpackSupport,
                  [&](OpOperand &use) {
                    return use.getOperandNumber() > 0 && dynamic.contains(use.getOwner());
                  }},
                 remarks);
  }
};

struct PartitionNative : impl::PartitionNativeBase<PartitionNative> {
  using Base::Base;

  void runOnOperation() override {
    if (OpPassManager passes = cpuPreparation(!dynamicLinear, !dynamicLinear);
        prepare && failed(runPipeline(passes, getOperation())))
      return signalPassFailure();
    const DenseSet<Operation *> dynamic =
        findDynamicLinears(getOperation(), dynamicLinear, sharedOnly);
    auto veto = [&](Operation *op) {
      return dynamic.contains(op) ? "its weight is to stay unpacked" : nullptr;
    };
    partitionAll(getOperation(), {kNativeSupport, nullptr, veto}, remarks);
  }
};

} // namespace
} // namespace mlir::model
