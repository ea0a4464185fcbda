#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Partition/Passes.h"
#include "model-mlir/Transforms/Passes.h"

namespace mlir::model {

void addRecomposingPasses(OpPassManager &passes, bool keepWeights, bool inPlace) {
  passes.addPass(createFoldShapes());
  passes.addPass(createLegalizeTypes({keepWeights}));
  passes.addPass(createShareWeights());
  passes.addPass(createFuseTransformers());
  if (inPlace)
    passes.addPass(createUpdateInPlace());
  passes.addPass(createFoldBatchNorm());
}

void addLayoutPasses(OpPassManager &passes, std::optional<Layout> layout) {
  if (layout)
    passes.addPass(layout == Layout::ChannelsLast ? createChannelsLast() : createChannelsFirst());
  passes.addPass(createFoldConstants());
  passes.addPass(createConvTransposeToConv());
  passes.addPass(createFoldShapes());
}

Preparation::Preparation(OpPassManager &passes, ArrayRef<const Backend *> backends,
                         const CompileOptions &options)
    : passes(passes), options(options) {
  auto widens = [&](const Backend *backend) {
    return (backend->weightTypes(options) & kWeightTypes) == kWeightTypes;
  };
  addRecomposingPasses(passes, !options.dynamicLinear && llvm::all_of(backends, widens));
}

void Preparation::changeLayout(Layout wanted) {
  if (std::exchange(layout, wanted) != wanted)
    addLayoutPasses(passes, wanted);
}

Status Preparation::quantizeOnce() {
  if (std::exchange(isQuantized, true))
    return {};
  return addQuantizePasses(passes, areWeightsQuantized ? QuantizeOptions() : options.quantize);
}

Status Preparation::prepareFor(const Backend &backend) {
  changeLayout(backend.layout());
  if (const Epilogues takes = backend.epilogues(options); !takes.afterPartition)
    passes.addPass(
        createFuseActivations(BackendRegistry(backend), {std::string(backend.name()), takes.clamp,
                                                         takes.activation, takes.residual}));
  if (contains(backend.weightTypes(options), DType::I8))
    MODEL_TRY(quantizeOnce());
  // Calibration is for the whole model at once, so it waits for a back end that takes its results.
  if (backend.takesQuantizedWeights() && !isQuantized && options.quantize.calibration.empty() &&
      !std::exchange(areWeightsQuantized, true))
    MODEL_TRY(addQuantizePasses(passes, options.quantize, QuantizeFor::WeightsOnly));
  backend.addPasses(passes, options);
  return {};
}

Status Preparation::prepareForPlainKernels() {
  if (isQuantized && layout == Layout::ChannelsLast)
    return {};
  changeLayout(Layout::ChannelsLast);
  passes.addPass(createFuseActivations({}));
  return quantizeOnce();
}

OpPassManager preparationFor(const Backend &backend, const CompileOptions &options) {
  OpPassManager passes(ModuleOp::getOperationName());
  passes.addPass(createRecomposeQuantized());
  // Only the options of quantization could be refused.
  std::ignore = Preparation(passes, &backend, options).prepareFor(backend);
  return passes;
}

} // namespace mlir::model
