#include "XnnpackSupport.h"
#include "model-mlir/PTE/Passes.h"
#include "model-mlir/Partition/Passes.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Transforms/Passes.h"

namespace mlir::model {

/// ExecuTorch has one delegate that we write. Our own kernels are in the default list, so they are
/// passed over.
static Result<bool> wantsXnnpack(const CompileOptions &options) {
  for (StringRef name : options.backends)
    if (name != pte::kXnnpack && name != StringRef(kNativeSupport.backend) && name != "none")
      return makeError("a .pte cannot hold a ", name.str(), " region; pass --backends=xnnpack");
  const bool xnnpack = llvm::is_contained(options.backends, pte::kXnnpack);
  if (options.dynamicLinear && !xnnpack)
    return makeError("--dynamic-linear needs the xnnpack back end in a .pte");
  return xnnpack;
}

Status addPtePasses(OpPassManager &passes, const CompileOptions &options) {
  MODEL_ASSIGN(xnnpack, wantsXnnpack(options));
  passes.addPass(createPteBindDefaults());
  addRecomposingPasses(passes, /*keepWeights=*/false, /*inPlace=*/false);
  // ATen's kernels keep the channels first.
  addLayoutPasses(passes, xnnpack ? std::optional(Layout::ChannelsLast) : std::nullopt);
  passes.addPass(createFuseActivations({}));
  MODEL_TRY(addQuantizePasses(passes, options.quantize, QuantizeFor::ExecuTorch));

  passes.addPass(createPteHoistSlices());
  passes.addPass(createPteDecompose());
  passes.addPass(createFoldShapes());
  // With attention decomposed, this only makes model.update.
  passes.addPass(createUpdateInPlace());
  passes.addPass(createPteLegalize({xnnpack}));
  if (xnnpack)
    passes.addPass(createPtePartitionXnnpack({options.dynamicLinear, options.sharedOnly}));
  passes.addPass(createPteBoundShapes());
  passes.addPass(createPteLowerToAten());
  passes.addPass(createPteMatchSignature());
  return {};
}

} // namespace mlir::model
