#include "States.h"
#include "Tag.h"
#include "model-mlir/Partition/Epilogues.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Transforms/Rewriting.h"
#include "model-mlir/Vulkan/Passes.h"

namespace mlir::model {
#define GEN_PASS_DEF_PARTITIONVULKAN
#include "model-mlir/Vulkan/Passes.h.inc"

namespace {

std::string_view withoutDialect(std::string_view name) {
  constexpr std::string_view kPrefix = "model.";
  return name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0);
}

Status checkNames(ArrayRef<std::string> allow, ArrayRef<std::string> refuse) {
  for (const std::string &name : llvm::concat<const std::string>(allow, refuse)) {
    if (findOp(withoutDialect(name)))
      continue;
    std::string known;
    for (const SupportRow &row : kVulkanSupport.rows)
      known += join({known.empty() ? "" : ", ", row.op});
    return makeError("there is no operator '", name, "'; the Vulkan back end has ", known);
  }
  return {};
}

class VulkanBackend final : public Backend {
public:
  const SupportTable &support() const override { return kVulkanSupport; }

  bool takesQuantizedWeights() const override { return true; }

  Layout layout() const override { return Layout::ChannelsFirst; }

  /// The device's limits may keep an operator out, and XNNPACK takes none with an activation.
  Epilogues epilogues(const CompileOptions &) const override {
    return {.clamp = true, .activation = true, .residual = true, .afterPartition = true};
  }

  void addPasses(OpPassManager &passes, const CompileOptions &) const override {
    passes.addPass(createCompareAsFloats());
  }

  Status addPartition(OpPassManager &passes, const CompileOptions &options) const override {
    const VulkanOptions &device = options.vulkan;
    MODEL_TRY(vulkan::Limits().set(device.textureLimits, device.bufferLimit));
    MODEL_TRY(checkNames(device.allow, device.refuse));
    const auto textureLimits = llvm::to_vector(device.textureLimits);
    passes.addPass(
        createPartitionVulkan({textureLimits, device.bufferLimit, llvm::to_vector(device.allow),
                               llvm::to_vector(device.refuse), /*tag=*/false, /*prepare=*/false}));
    passes.addPass(createTagVulkan({textureLimits, device.bufferLimit}));
    if (options.precision == "f16")
      passes.addPass(createNarrowVulkan());
    passes.addPass(createFuseVulkan());
    return {};
  }
};

struct PartitionVulkan : impl::PartitionVulkanBase<PartitionVulkan> {
  using Base::Base;

  /// Whether the user's lists let the operator through.
  bool isAllowed(Operation *op) {
    auto names = [&](ArrayRef<std::string> list) {
      return llvm::is_contained(llvm::map_range(list, withoutDialect), defOf(op)->name);
    };
    return !names(*refuse) && (allow.empty() || names(*allow));
  }

  void outline(FunctionOpInterface function, const vulkan::Limits &limits,
               const StatePlaces &states) {
    // The planner tidies the function first, so the analysis waits for its first question.
    std::optional<Bounds> bounds;
    auto veto = [&](Operation *op) -> const char * {
      if (!isAllowed(op))
        return "the options exclude it";
      Result<Fit> fit = findFit(op, bounds ? *bounds : bounds.emplace(function), limits);
      return fit.ok() ? states.refusal(op) : StringAttr::get(&getContext(), fit.message()).data();
    };
    partition(function, {.support = kVulkanSupport, .veto = veto, .takesWholeBlocks = true},
              remarks);
  }

  LogicalResult run(ModuleOp module) {
    vulkan::Limits limits;
    if (failed(check(module.getLoc(), limits.set(*textureLimits, bufferLimit))) ||
        failed(check(module.getLoc(), checkNames(*allow, *refuse))))
      return failure();
    const std::shared_ptr<Backend> backend = createVulkanBackend();
    if (OpPassManager passes = preparationFor(*backend);
        prepare && failed(runPipeline(passes, module)))
      return failure();
    const StatePlaces states(module, [&](Operation *op, Bounds &bounds) {
      return findFit(op, bounds, limits).ok() && isAllowed(op);
    });
    for (FunctionOpInterface function : functionsOf(module)) {
      outline(function, limits, states);
      fuseEpilogues(function, &kVulkanSupport, backend->epilogues({}));
      if (tag && failed(tagVulkanRegions(function, limits, /*preferred=*/0)))
        return failure();
      if (tag)
        fuseVulkanRegions(function);
    }
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace

std::shared_ptr<Backend> createVulkanBackend() { return std::make_shared<VulkanBackend>(); }

} // namespace mlir::model
