#ifndef MODEL_MLIR_VULKAN_PASSES_H
#define MODEL_MLIR_VULKAN_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::model {

struct VulkanOptions {
  /// Empty for the default.
  std::vector<int64_t> textureLimits;
  /// In bytes; 0 for the default.
  int64_t bufferLimit = 0;
  std::vector<std::string> allow, refuse;
};

Status addVulkanPasses(OpPassManager &passes, const VulkanOptions &options);
void registerVulkanPasses();

} // namespace mlir::model

#endif
