#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"

namespace mlir::model {

Status buildCompilePipeline(OpPassManager &passes, const CompileOptions &options) {
  ArrayRef<std::string> backends = options.backends;
  if (backends.size() == 1 && backends.front() == "none")
    backends = {};
  for (const std::string &backend : backends)
    if (backend != "native" && backend != "xnnpack")
      return makeError("there is no back end '", backend,
                       "'; give a list of native and xnnpack, or none");
  // What only the native kernels take would keep an operator from a back end that comes before
  // them.
  const bool forNative =
      !backends.empty() && backends.front() == "native" && !options.dynamicLinear;

  passes.addPass(createSpecializeDims({{options.dims.begin(), options.dims.end()}}));
  passes.addPass(createFoldShapes());
  passes.addPass(createLegalizeTypes({forNative}));
  passes.addPass(createShareWeights());
  passes.addPass(createFuseTransformers());
  passes.addPass(createFoldBatchNorm());
  passes.addPass(createChannelsLast());
  passes.addPass(createFoldConstants());
  passes.addPass(createConvTransposeToConv());
  passes.addPass(createFoldShapes());
  passes.addPass(createFuseActivations({forNative}));
  if (forNative)
    passes.addPass(createNarrowWeights());
  for (const std::string &backend : backends)
    passes.addPass(backend == "native"
                       ? createPartitionNative({options.dynamicLinear, options.sharedOnly})
                       : createPartitionXnnpack({options.dynamicLinear, options.sharedOnly}));
  return {};
}

namespace {
struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  ListOption<std::string> backends{*this, "backends", llvm::cl::desc("As for model-compile")};
  ListOption<std::string> dims{*this, "dims", llvm::cl::desc("NAME=N or NAME=MIN:MAX")};
  Option<bool> dynamicLinear{*this, "dynamic-linear",
                             llvm::cl::desc("Leave linear weights unpacked")};
  Option<bool> sharedOnly{*this, "shared-only",
                          llvm::cl::desc("Limit dynamic-linear to shared weights")};
};
} // namespace

void registerPassesAndPipelines() {
  registerModelPasses();
  auto build = [](OpPassManager &passes, StringRef text,
                  function_ref<LogicalResult(const Twine &)> onError) {
    PipelineFlags flags;
    if (failed(flags.parseFromString(text)))
      return failure();
    CompileOptions options{.dims = {flags.dims.begin(), flags.dims.end()},
                           .dynamicLinear = flags.dynamicLinear,
                           .sharedOnly = flags.sharedOnly};
    if (!flags.backends.empty())
      options.backends.assign(flags.backends.begin(), flags.backends.end());
    Status status = buildCompilePipeline(passes, options);
    return status.ok() ? success() : onError(status.message());
  };
  registerPassPipeline("model-pipeline", "The passes that model-compile runs", build,
                       [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
                         describe(PipelineFlags());
                       });
}

} // namespace mlir::model
