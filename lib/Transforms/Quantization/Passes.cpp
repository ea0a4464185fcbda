#include "Quantization.h"

namespace mlir::model {

Status checkOptions(const QuantizeOptions &options) {
  constexpr int64_t kGroupStep = 32, kLargestGroup = 4096;
  if (!llvm::is_contained<StringRef>({"", "int8", "int4"}, options.mode))
    return makeError("there is no quantization '", options.mode, "'; give int8 or int4");
  if (options.mode.empty() && !options.skip.empty())
    return makeError("--quantize-skip needs --quantize");
  if (options.mode != "int8" && !options.calibration.empty())
    return makeError("--calibrate needs --quantize=int8");
  if (options.mode != "int4" && options.groupSize)
    return makeError("--group-size needs --quantize=int4; int8 has one scale for each channel");
  if (options.groupSize < 0 || options.groupSize % kGroupStep || options.groupSize > kLargestGroup)
    return makeError("the group size is ", options.groupSize, ", but it must be a multiple of ",
                     kGroupStep, " up to ", kLargestGroup);
  return {};
}

Status addQuantizePasses(OpPassManager &passes, const QuantizeOptions &options,
                         QuantizeFor purpose) {
  const bool forExecuTorch = purpose == QuantizeFor::ExecuTorch;
  MODEL_TRY(checkOptions(options));
  if (!options.mode.empty())
    passes.addPass(
        createQuantizeWeights({options.mode, options.groupSize, llvm::to_vector(options.skip),
                               options.calibration, /*positiveScales=*/forExecuTorch}));
  passes.addPass(
      createFuseQuantized({purpose == QuantizeFor::WeightsOnly, /*noTables=*/forExecuTorch}));
  return {};
}

} // namespace mlir::model
