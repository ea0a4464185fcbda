#include "model-mlir/Ops/Support.h"

namespace model_mlir {

constinit const SupportTable kVulkanSupport = {"vulkan", {}};

} // namespace model_mlir
