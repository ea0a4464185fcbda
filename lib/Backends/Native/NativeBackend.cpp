#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Partition/Weights.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_PARTITIONNATIVE
#include "model-mlir/Backends/Native/Passes.h.inc"

namespace {

/// Dynamic linears go to another back end, so with those it asks for nothing that only it takes.
class NativeBackend final : public Backend {
public:
  const SupportTable &support() const override { return kNativeSupport; }

  TypeSet weightTypes(const CompileOptions &) const override { return kWeightTypes | kByteTypes; }

  Epilogues epilogues(const CompileOptions &options) const override {
    return {
        .clamp = true, .activation = !options.dynamicLinear, .residual = !options.dynamicLinear};
  }

  void addPasses(OpPassManager &passes, const CompileOptions &options) const override {
    if (options.dynamicLinear)
      return;
    passes.addPass(createFuseSeparable());
    passes.addPass(createNestConcats());
    passes.addPass(createFuseChains());
    passes.addPass(createNarrowWeights());
    if (options.precision == "f16")
      passes.addPass(createRelaxProducts());
    passes.addPass(createNarrowCaches());
  }

  Status addPartition(OpPassManager &passes, const CompileOptions &options) const override {
    passes.addPass(
        createPartitionNative({options.dynamicLinear, options.sharedOnly, /*prepare=*/false}));
    return {};
  }
};

struct PartitionNative : impl::PartitionNativeBase<PartitionNative> {
  using Base::Base;

  void runOnOperation() override {
    if (OpPassManager passes =
            preparationFor(*createNativeBackend(), {.dynamicLinear = dynamicLinear || sharedOnly});
        prepare && failed(runPipeline(passes, getOperation())))
      return signalPassFailure();
    const DenseSet<Operation *> dynamic =
        findDynamicLinears(getOperation(), dynamicLinear, sharedOnly);
    auto veto = [&](Operation *op) {
      return dynamic.contains(op) ? "its weight is to stay unpacked" : nullptr;
    };
    for (FunctionOpInterface function : functionsOf(getOperation()))
      partition(function, {.support = kNativeSupport, .veto = veto}, remarks);
  }
};

} // namespace

std::shared_ptr<Backend> createNativeBackend() { return std::make_shared<NativeBackend>(); }

} // namespace mlir::model
