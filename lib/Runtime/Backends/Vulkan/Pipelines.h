#ifndef MODEL_MLIR_RUNTIME_VULKAN_PIPELINES_H
#define MODEL_MLIR_RUNTIME_VULKAN_PIPELINES_H

#include "Dispatch.h"
#include "PipelineFile.h"

namespace model_mlir::vulkan {

/// The ways in which a shader is built; see Shaders/Shaders.cmake.
struct Variant {
  bool writesImage, readsImageFirst, subgroups, fewBuffers;

  auto operator<=>(const Variant &) const = default;
};

struct Pipeline {
  VkDescriptorSetLayout bindings = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline handle = VK_NULL_HANDLE;
};

/// Makes each specialization of a shader once, for every region and set of shapes.
class Pipelines {
public:
  explicit Pipelines(Device &device) : device(device), file(device) {}

  Status open(std::string_view cachePath) { return file.open(cachePath); }
  /// `types` has the type of each binding, which also chooses the shader's variant. The pipeline
  /// has no handle until `compile` has succeeded.
  Result<const Pipeline *> request(const Dispatch &dispatch,
                                   const std::vector<VkDescriptorType> &types);
  Status compile(ThreadPool &pool);
  /// Does nothing unless pipelines have been compiled since the last call.
  void save();

private:
  struct Module {
    VkShaderModule code = VK_NULL_HANDLE;
    Pipeline layouts;
    bool hasMatrices = false;
    std::map<Specialization, Pipeline> pipelines;
  };
  struct Request {
    const Module *module;
    const Specialization *constants;
    Pipeline *pipeline;
    VkResult result = VK_NOT_READY;
  };

  Status load(Module &module, std::string_view name, const std::vector<VkDescriptorType> &types,
              bool writesHalves);
  VkResult create(const Request &request) const;

  Device &device;
  PipelineFile file;
  std::map<std::tuple<std::string_view, std::vector<VkDescriptorType>, bool>, Module> modules;
  std::vector<Request> pending;
  bool isSaved = true;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
