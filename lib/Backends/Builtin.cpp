#include "model-mlir/Backends/Builtin.h"
#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Backends/XNNPACK/Passes.h"
#include "model-mlir/Vulkan/Passes.h"

namespace mlir::model {

BackendRegistry builtinBackends() {
  BackendRegistry registry;
  for (auto *create : {createNativeBackend, createXnnpackBackend, createVulkanBackend})
    std::ignore = registry.add(create());
  return registry;
}

void registerBuiltinBackendPasses() {
  registerNativePasses();
  registerXnnpackPasses();
  registerVulkanPasses();
}

} // namespace mlir::model
