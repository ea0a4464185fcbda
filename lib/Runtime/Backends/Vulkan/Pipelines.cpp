#include "Pipelines.h"

namespace model_mlir::vulkan {
namespace {

struct Shader {
  std::string_view name;
  bool writesImage, readsImageFirst;
  std::span<const uint32_t> code;
};

#include "Shaders.inc"

} // namespace

Status Pipelines::load(Module &module, std::string_view name,
                       const std::vector<VkDescriptorType> &types) {
  const Api &api = device.api;
  const Shader *shader = std::ranges::find_if(kShaders, [&](const Shader &candidate) {
    return candidate.name == name &&
           candidate.writesImage == (types[1] == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) &&
           candidate.readsImageFirst == (types[2] == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
  });
  if (shader == std::end(kShaders))
    return makeError("the shader ", name, " was not built for these storages");
  const uint32_t most = device.physical->properties.limits.maxPerStageDescriptorStorageBuffers;
  if (const auto buffers = std::ranges::count(types, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
      buffers > most)
    return makeError("it needs ", buffers, " buffers, but maxPerStageDescriptorStorageBuffers is ",
                     most);

  std::vector<VkDescriptorSetLayoutBinding> list(types.size());
  for (uint32_t i = 0; i < list.size(); ++i)
    list[i] = {i, types[i], 1, VK_SHADER_STAGE_COMPUTE_BIT};
  MODEL_ASSIGN(bindings,
               device.create(api.vkCreateDescriptorSetLayout, api.vkDestroyDescriptorSetLayout,
                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                              .bindingCount = uint32_t(list.size()),
                              .pBindings = list.data()},
                             cleanup, "create a descriptor set layout"));
  MODEL_ASSIGN(layout, device.create(api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout,
                                     {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .setLayoutCount = 1,
                                      .pSetLayouts = &bindings},
                                     cleanup, "create a pipeline layout"));
  MODEL_ASSIGN(code, device.create(api.vkCreateShaderModule, api.vkDestroyShaderModule,
                                   {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                    .codeSize = shader->code.size_bytes(),
                                    .pCode = shader->code.data()},
                                   cleanup, "load a shader"));
  module.code = code;
  module.layouts = {bindings, layout};
  return {};
}

Result<Pipeline> Pipelines::get(const Dispatch &dispatch,
                                const std::vector<VkDescriptorType> &types) {
  Module &module = modules[{dispatch.shader, types}];
  if (!module.code)
    MODEL_TRY(load(module, dispatch.shader, types));
  VkPipeline &pipeline = module.pipelines[dispatch.constants];
  if (!pipeline) {
    std::array<VkSpecializationMapEntry, sizeof(Specialization) / sizeof(int)> entries;
    for (uint32_t id = 0; id < entries.size(); ++id)
      entries[id] = {id, uint32_t(id * sizeof(int)), sizeof(int)};
    const VkSpecializationInfo constants = {entries.size(), entries.data(), sizeof(Specialization),
                                            &dispatch.constants};
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module.code,
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = module.layouts.layout};
    MODEL_TRY(check(device.api.vkCreateComputePipelines(device.handle, VK_NULL_HANDLE, 1, &info,
                                                        nullptr, &pipeline),
                    "create a pipeline"));
    cleanup.add(
        [this, pipeline] { device.api.vkDestroyPipeline(device.handle, pipeline, nullptr); });
  }
  return Pipeline{module.layouts.bindings, module.layouts.layout, pipeline};
}

} // namespace model_mlir::vulkan
