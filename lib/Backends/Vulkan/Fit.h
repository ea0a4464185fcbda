// Which storages hold an operator's tensors within a device's limits.

#ifndef MODEL_MLIR_LIB_BACKENDS_VULKAN_FIT_H
#define MODEL_MLIR_LIB_BACKENDS_VULKAN_FIT_H

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"
#include "model-mlir/Ops/VulkanSupport.h"

namespace mlir::model {

/// The shapes of a function's values, inside its delegates and after them too.
class Bounds {
public:
  explicit Bounds(FunctionOpInterface function);

  /// The greatest size of each dimension, or kDynamic where a shader could not count that far.
  Shape of(Value value);

  ShapeAnalysis analysis;
};

struct Fit {
  vulkan::Usage usage;
  /// Those of the usage's storages in which every operand and result fits. There is at least one.
  vulkan::StorageSet storages = 0;
  vulkan::Storage weight = vulkan::Storage::PackedTexture;
  /// Why the weight is not in a texture.
  std::string weightReason;
};

/// Fails with the reason why the back end cannot have the operator.
Result<Fit> findFit(Operation *op, Bounds &bounds, const vulkan::Limits &limits);

/// The Vulkan regions in `root` whose values have storages, or have none yet.
SmallVector<DelegateOp> vulkanRegions(Operation *root, bool areTagged);

} // namespace mlir::model

#endif
