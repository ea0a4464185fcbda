#include "model-mlir/Vulkan/Passes.h"

namespace mlir::model {

Status addVulkanPasses(OpPassManager &, const VulkanOptions &) {
  return makeError("there is no Vulkan partitioner yet");
}
void registerVulkanPasses() {}

} // namespace mlir::model
