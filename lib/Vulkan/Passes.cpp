#include "model-mlir/Vulkan/Passes.h"
#include "Steps.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Quantization/Passes.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model {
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

/// A pass over each function, with the options that describe the device.
template <typename Derived> struct DevicePass : PassWrapper<Derived, OperationPass<ModuleOp>> {
  DevicePass() = default;
  DevicePass(const DevicePass &other) : PassWrapper<Derived, OperationPass<ModuleOp>>(other) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ModelDialect>();
  }

  void runOnOperation() override {
    auto &self = static_cast<Derived &>(*this);
    Status status = limits.set(*textureLimits, bufferLimit);
    if (status.ok())
      status = self.checkOptions();
    if (!status.ok())
      emitError(this->getOperation().getLoc(), status.message());
    if (!status.ok() || failed(self.prepareModule()) ||
        failed(forEachFunction(this->getOperation(),
                               [&](func::FuncOp function) { return self.transform(function); })))
      this->signalPassFailure();
  }

  LogicalResult prepareModule() { return success(); }

  void setDevice(const VulkanOptions &options) {
    textureLimits = options.textureLimits;
    bufferLimit = options.bufferLimit;
  }

  Pass::ListOption<int64_t> textureLimits{
      *this, "texture-limits",
      llvm::cl::desc("X,Y,Z: X and Y bound 2D images, and the least of the three each axis of a "
                     "3D image; the default is 16384,16384,2048")};
  Pass::Option<int64_t> bufferLimit{
      *this, "buffer-limit", llvm::cl::desc("The largest buffer in bytes; the default is 128 MiB")};
  vulkan::Limits limits;
};

struct PartitionVulkan : DevicePass<PartitionVulkan> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PartitionVulkan)

  PartitionVulkan() = default;
  PartitionVulkan(const PartitionVulkan &other) : DevicePass(other) {}

  StringRef getArgument() const override { return "partition-vulkan"; }
  StringRef getDescription() const override {
    return "Outlines the operators that Vulkan takes into model.delegate regions, and fuses "
           "residuals and activations there";
  }

  Status checkOptions() { return checkNames(*allow, *refuse); }

  LogicalResult prepareModule() {
    OpPassManager passes(ModuleOp::getOperationName());
    addQuantizedImportPasses(passes);
    addRecomposingPasses(passes, false);
    passes.addPass(createChannelsFirst());
    passes.addPass(createFoldShapes());
    return prepare ? runPipeline(passes, getOperation()) : success();
  }

  LogicalResult transform(func::FuncOp function) {
    auto names = [](ArrayRef<std::string> list, Operation *op) {
      return llvm::is_contained(llvm::map_range(list, withoutDialect), defOf(op)->name);
    };
    // The planner tidies the function first, so the analysis waits for its first question.
    std::optional<Bounds> bounds;
    auto veto = [&](Operation *op) -> const char * {
      if (names(*refuse, op) || (!allow.empty() && !names(*allow, op)))
        return "the options exclude it";
      Result<Fit> fit = findFit(op, bounds ? *bounds : bounds.emplace(function), limits);
      return fit.ok() ? nullptr : StringAttr::get(&getContext(), fit.message()).data();
    };
    partition(function, {kVulkanSupport, nullptr, veto, true}, remarks);
    fuseVulkanRegions(function);
    return tag ? tagVulkanRegions(function, limits, 0) : success();
  }

  ListOption<std::string> allow{*this, "allow", llvm::cl::desc("The only operators to take")};
  ListOption<std::string> refuse{*this, "refuse", llvm::cl::desc("Operators to leave")};
  Option<bool> prepare{
      *this, "prepare",
      llvm::cl::desc("First fold, fuse and change the layout as the back end needs"),
      llvm::cl::init(true)};
  Option<bool> tag{*this, "tag", llvm::cl::desc("Also do the work of --tag-vulkan"),
                   llvm::cl::init(true)};
  Option<bool> remarks{*this, "remarks",
                       llvm::cl::desc("Say in a remark why each operator was left out")};
};

struct TagVulkan : DevicePass<TagVulkan> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TagVulkan)

  TagVulkan() = default;
  TagVulkan(const TagVulkan &other) : DevicePass(other) {}

  StringRef getArgument() const override { return "tag-vulkan"; }
  StringRef getDescription() const override {
    return "Chooses the storage of each value in Vulkan regions, and inserts conversions";
  }

  Status checkOptions() {
    MODEL_ASSIGN(encoding, vulkan::Encoding::parse(prefer.getValue()));
    preferred = setOf(encoding.storage);
    return {};
  }

  LogicalResult transform(func::FuncOp function) {
    return tagVulkanRegions(function, limits, preferred);
  }

  Option<std::string> prefer{*this, "prefer",
                             llvm::cl::desc("Use buffer, texture_width, texture_height or "
                                            "texture_channels wherever an operator can")};
  vulkan::StorageSet preferred = 0;
};

} // namespace

Status addVulkanPasses(OpPassManager &passes, const VulkanOptions &options) {
  MODEL_TRY(vulkan::Limits().set(options.textureLimits, options.bufferLimit));
  MODEL_TRY(checkNames(options.allow, options.refuse));
  auto partitioner = std::make_unique<PartitionVulkan>();
  partitioner->setDevice(options);
  partitioner->allow = options.allow;
  partitioner->refuse = options.refuse;
  partitioner->prepare = false;
  partitioner->tag = false;
  auto tagger = std::make_unique<TagVulkan>();
  tagger->setDevice(options);
  // A weight can be packed only once it is a constant.
  passes.addPass(createFoldConstants());
  passes.addPass(std::move(partitioner));
  passes.addPass(std::move(tagger));
  return {};
}

void registerVulkanPasses() {
  PassRegistration<PartitionVulkan>();
  PassRegistration<TagVulkan>();
}

} // namespace mlir::model
