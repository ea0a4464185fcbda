#include "Fit.h"

namespace mlir::model {

using vulkan::Storage;

Bounds::Bounds(FunctionOpInterface function) : analysis(function, {.learn = false}) {
  visitThroughDelegates(analysis, function.getFunctionBody());
}

Shape Bounds::of(Value value) {
  Shape shape = sizesOf(value);
  for (auto [size, dim] : llvm::zip(shape, analysis.shapeOf(value)))
    if (const int64_t bound = analysis.bounds(dim).max; size == kDynamic && bound < INT32_MAX)
      size = std::max<int64_t>(bound, 0);
  return shape;
}

static Status checkValue(Value value, Storage storage, Bounds &bounds,
                         const vulkan::Limits &limits) {
  Shape shape = bounds.of(value);
  const bool isBounded = isStatic(shape);
  // What an unbounded size leaves open, the runtime checks.
  llvm::replace(shape, kDynamic, int64_t(1));
  Status status = isBounded || storage == Storage::Buffer ? limits.check(storage, shape)
                                                          : makeError("a dimension has no bound");
  return std::move(status).within({nameOf(dtypeOf(value)), shape.span()});
}

static Status checkStorage(Operation *op, const OpInfo &info, const vulkan::Usage &usage,
                           Storage storage, Bounds &bounds, const vulkan::Limits &limits) {
  for (auto [index, operand] : llvm::enumerate(info.operands))
    if (const Storage wanted = usage.storageOf(index, storage);
        operand && wanted <= Storage::Buffer)
      MODEL_TRY(checkValue(operand, wanted, bounds, limits));
  for (auto [index, operand] : llvm::enumerate(info.operands))
    if (usage.role(index) == vulkan::Role::State)
      MODEL_TRY(limits.check(Storage::Buffer, sizesOf(operand)).within({"the state"}));
  for (Value result : op->getResults())
    MODEL_TRY(checkValue(result, storage, bounds, limits));
  return {};
}

Result<Fit> findFit(Operation *op, Bounds &bounds, const vulkan::Limits &limits) {
  if (!defOf(op))
    return makeError("the back end has no such operator");
  const OpInfo info(op);
  if (const char *reason = kVulkanSupport.refusal(info.use()))
    return makeError(reason);
  for (Value result : op->getResults())
    if (!contains(vulkan::kResultTypes, dtypeOf(result)))
      return makeError("no shader gives its element type");

  Fit fit{vulkan::usageOf(info.use())};
  if (fit.usage.weight.isQuantized()) {
    MODEL_TRY(limits.check(fit.usage.weight.extents(Storage::PackedBuffer))
                  .within({"the weight is too large even when packed"}));
  } else if (llvm::is_contained(fit.usage.roles, vulkan::Role::Weight)) {
    if (Status image = limits.check(fit.usage.weight.extents(fit.weight)); !image.ok()) {
      fit.weight = Storage::PackedBuffer;
      if (Status buffer = limits.check(fit.usage.weight.extents(fit.weight)); !buffer.ok())
        return makeError("the weight is too large even when packed: ", image.message(), ", or ",
                         buffer.message());
      fit.weightReason = join({"the packed weight is in a buffer: ", image.message()});
    }
  }
  Status last;
  for (Storage storage : vulkan::kTensorStorages) {
    if (!(fit.usage.storages & setOf(storage)))
      continue;
    last = checkStorage(op, info, fit.usage, storage, bounds, limits);
    fit.storages |= last.ok() ? setOf(storage) : 0;
  }
  if (!fit.storages)
    return makeError("it fits neither textures nor buffers: ", last.message());
  return fit;
}

SmallVector<DelegateOp> vulkanRegions(Operation *root, bool areTagged) {
  auto hasStorage = [](Operation &op) {
    return llvm::any_of(op.getOperandTypes(),
                        [](Type type) { return !encodingText(type).empty(); });
  };
  SmallVector<DelegateOp> regions;
  root->walk([&](DelegateOp delegate) {
    if (std::string_view(delegate.getBackend()) == kVulkanSupport.backend &&
        llvm::any_of(delegate.getBody().front(), hasStorage) == areTagged)
      regions.push_back(delegate);
  });
  return regions;
}

} // namespace mlir::model
