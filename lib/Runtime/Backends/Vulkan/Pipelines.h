#ifndef MODEL_MLIR_RUNTIME_VULKAN_PIPELINES_H
#define MODEL_MLIR_RUNTIME_VULKAN_PIPELINES_H

#include "Device.h"
#include "Dispatch.h"

namespace model_mlir::vulkan {

struct Pipeline {
  VkDescriptorSetLayout bindings = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline handle = VK_NULL_HANDLE;
};

/// Makes each specialization of a shader once, for every region and set of shapes.
class Pipelines {
public:
  explicit Pipelines(const Device &device) : device(device) {}

  /// `types` has the type of each binding, which also chooses the shader's variant.
  Result<Pipeline> get(const Dispatch &dispatch, const std::vector<VkDescriptorType> &types);

private:
  struct Module {
    VkShaderModule code = VK_NULL_HANDLE;
    Pipeline layouts;
    std::map<Specialization, VkPipeline> pipelines;
  };

  Status load(Module &module, std::string_view name, const std::vector<VkDescriptorType> &types);

  const Device &device;
  std::map<std::pair<std::string_view, std::vector<VkDescriptorType>>, Module> modules;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
