#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Conversion/TosaToModel.h"
#include "model-mlir/Dialect/Backends.h"
#include "model-mlir/PTE/Passes.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Transforms/FuseSeparable.h"
#include "model-mlir/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"

namespace mlir::model {

static Status checkBackends(ArrayRef<std::string> backends) {
  std::string names;
  for (const SupportTable *table : knownBackends())
    names += join({table->backend, ", "});
  for (const std::string &backend : backends)
    if (!findBackend(backend))
      return makeError("there is no back end '", backend, "'; give a list of ", names, "or none");
  return {};
}

static Status addPartitioner(OpPassManager &passes, const std::string &backend,
                             const CompileOptions &options) {
  if (backend == "vulkan")
    return addVulkanPasses(passes, options.vulkan);
  if (backend == "native")
    passes.addPass(
        createPartitionNative({options.dynamicLinear, options.sharedOnly, /*prepare=*/false}));
  else if (backend == "xnnpack")
    passes.addPass(
        createPartitionXnnpack({options.dynamicLinear, options.sharedOnly, /*prepare=*/false}));
  else
    passes.addPass(createPartitionBackend({backend}));
  return {};
}

Status buildCompilePipeline(OpPassManager &passes, const CompileOptions &options) {
  ArrayRef<std::string> backends = options.backends;
  if (backends.size() == 1 && backends.front() == "none")
    backends = {};
  MODEL_TRY(checkBackends(backends));
  const bool forPte = options.target == Target::Pte;
  // What only the native kernels take would keep an operator from a back end that comes before
  // them.
  auto nativeIsNext = [&] {
    return !backends.empty() && backends.front() == "native" && !options.dynamicLinear && !forPte;
  };

  passes.addPass(createConvertTosaToModel());
  addQuantizedImportPasses(passes);
  passes.addPass(createSpecializeDims({{options.dims.begin(), options.dims.end()}}));
  addRecomposingPasses(passes,
                       !forPte && !options.dynamicLinear && !llvm::is_contained(backends, "vulkan"),
                       !forPte);
  // Vulkan's shaders keep the channels first.
  if (!backends.empty() && backends.front() == "vulkan")
    MODEL_TRY(addPartitioner(passes, backends.consume_front(), options));
  // ATen's kernels do too.
  if (!forPte || llvm::is_contained(backends, "xnnpack"))
    passes.addPass(createChannelsLast());
  addEpiloguePasses(passes, nativeIsNext());
  MODEL_TRY(addQuantizePasses(passes, options.quantize, forPte));
  if (nativeIsNext())
    addNativePasses(passes);
  for (const std::string &backend : backends)
    if (!forPte || (backend != "native" && backend != "xnnpack"))
      MODEL_TRY(addPartitioner(passes, backend, options));
  return forPte ? addPtePasses(passes, {llvm::is_contained(backends, "xnnpack"),
                                        options.dynamicLinear, options.sharedOnly})
                : Status();
}

namespace {
struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  static llvm::cl::desc same() { return {"As for model-compile"}; }

  ListOption<std::string> backends{*this, "backends", same()};
  ListOption<std::string> dims{*this, "dims", llvm::cl::desc("NAME=N or NAME=MIN:MAX")};
  Option<bool> dynamicLinear{*this, "dynamic-linear",
                             llvm::cl::desc("Leave linear weights unpacked")};
  Option<bool> sharedOnly{*this, "shared-only",
                          llvm::cl::desc("Limit dynamic-linear to shared weights")};
  Option<bool> pte{*this, "pte", llvm::cl::desc("Prepare for model-translate --emit-pte")};
  ListOption<int64_t> textureLimits{*this, "texture-limits", same()};
  Option<int64_t> bufferLimit{*this, "buffer-limit", same()};
  ListOption<std::string> vulkanAllow{*this, "vulkan-allow", same()};
  ListOption<std::string> vulkanRefuse{*this, "vulkan-refuse", same()};
  Option<std::string> quantize{*this, "quantize", same()};
  Option<int64_t> groupSize{*this, "group-size", same()};
  ListOption<std::string> quantizeSkip{*this, "quantize-skip", same()};
  Option<std::string> calibrate{*this, "calibrate", same()};

  CompileOptions toOptions() const {
    auto list = [](const auto &option) { return std::vector(option.begin(), option.end()); };
    return {backends.empty() ? CompileOptions().backends : list(backends),
            list(dims),
            dynamicLinear,
            sharedOnly,
            pte ? Target::Pte : Target::Program,
            {list(textureLimits), bufferLimit, list(vulkanAllow), list(vulkanRefuse)},
            {quantize, groupSize, list(quantizeSkip), calibrate}};
  }
};
} // namespace

static void registerAll() {
  registerConvertTosaToModel();
  registerModelPasses();
  registerPass(createFuseSeparable);
  registerPtePasses();
  registerQuantizationPasses();
  registerVulkanPasses();
  auto build = [](OpPassManager &passes, StringRef text,
                  function_ref<LogicalResult(const Twine &)> onError) {
    PipelineFlags flags;
    if (failed(flags.parseFromString(text)))
      return failure();
    Status status = buildCompilePipeline(passes, flags.toOptions());
    return status.ok() ? success() : onError(status.message());
  };
  registerPassPipeline("model-pipeline", "The passes that model-compile runs", build,
                       [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
                         describe(PipelineFlags());
                       });
}

void registerPassesAndPipelines() {
  [[maybe_unused]] static const bool once = (registerAll(), true);
}

} // namespace mlir::model
