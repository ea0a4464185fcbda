#include "model-mlir/Runtime/Delegate.h"

namespace model_mlir::kernels {
namespace {
struct VulkanDelegate : Operator {
  Status run(const Call &) override { return makeError("Vulkan regions cannot run yet"); }
};
} // namespace

extern constinit const Kernel vulkan_delegate = delegateKernel<VulkanDelegate>(kVulkanSupport);

} // namespace model_mlir::kernels
