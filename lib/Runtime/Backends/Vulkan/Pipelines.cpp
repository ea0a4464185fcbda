#include "Pipelines.h"
#include "Spirv.h"

namespace model_mlir::vulkan {

namespace {

struct Shader {
  std::string_view name;
  Variant variant;
  std::span<const uint32_t> code;
};

#include "Shaders.inc"

/// Takes one without subgroups where none was built with them.
const Shader *findShader(std::string_view name, Variant variant) {
  for (const Shader &shader : kShaders)
    if (shader.name == name && shader.variant == variant)
      return &shader;
  return std::exchange(variant.subgroups, false) ? findShader(name, variant) : nullptr;
}

} // namespace

Status Pipelines::load(Module &module, std::string_view name,
                       const std::vector<VkDescriptorType> &types, bool writesHalves) {
  const Api &api = device.api;
  const Shader *shader =
      findShader(name, {types[1] == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                        types[2] == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, device.tuning.subgroups != 0,
                        types.back() == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER});
  if (!shader)
    return makeError("the shader ", name, " was not built for these storages");
  std::vector<uint32_t> words(shader->code.begin(), shader->code.end());
  if (device.physical->features.preservesSpecials)
    preserveSpecials(words);
  if (writesHalves)
    narrowResultImage(words);

  std::vector<VkDescriptorSetLayoutBinding> list(types.size());
  for (uint32_t i = 0; i < list.size(); ++i)
    list[i] = {i, types[i], 1, VK_SHADER_STAGE_COMPUTE_BIT};
  MODEL_ASSIGN(bindings,
               device.create(api.vkCreateDescriptorSetLayout, api.vkDestroyDescriptorSetLayout,
                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                              .bindingCount = uint32_t(list.size()),
                              .pBindings = list.data()},
                             cleanup, "create a descriptor set layout"));
  const VkPushConstantRange scalars = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Scalars)};
  MODEL_ASSIGN(layout, device.create(api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout,
                                     {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .setLayoutCount = 1,
                                      .pSetLayouts = &bindings,
                                      .pushConstantRangeCount = 1,
                                      .pPushConstantRanges = &scalars},
                                     cleanup, "create a pipeline layout"));
  MODEL_ASSIGN(code, device.create(api.vkCreateShaderModule, api.vkDestroyShaderModule,
                                   {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                    .codeSize = words.size() * sizeof(uint32_t),
                                    .pCode = words.data()},
                                   cleanup, "load a shader"));
  module.code = code;
  module.layouts = {bindings, layout};
  module.hasMatrices = name.ends_with("_matrices");
  return {};
}

Result<const Pipeline *> Pipelines::request(const Dispatch &dispatch,
                                            const std::vector<VkDescriptorType> &types) {
  const bool writesHalves = dispatch.constants.writesHalves != 0;
  Module &module = modules[{dispatch.shader, types, writesHalves}];
  if (!module.code)
    MODEL_TRY(load(module, dispatch.shader, types, writesHalves));
  auto [entry, isNew] = module.pipelines.try_emplace(dispatch.constants, module.layouts);
  if (isNew)
    pending.push_back({&module, &entry->first, &entry->second});
  return &entry->second;
}

VkResult Pipelines::create(const Request &request) const {
  std::array<VkSpecializationMapEntry, sizeof(Specialization) / sizeof(int)> entries;
  for (uint32_t id = 0; id < entries.size(); ++id)
    entries[id] = {id, uint32_t(id * sizeof(int)), sizeof(int)};
  const VkSpecializationInfo constants = {entries.size(), entries.data(), sizeof(Specialization),
                                          request.constants};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = uint32_t(device.tuning.subgroupSize)};
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = request.module->code,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = request.pipeline->layout};
  if (request.module->hasMatrices) {
    info.stage.pNext = &size;
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  return device.api.vkCreateComputePipelines(device.handle, file.cache, 1, &info, nullptr,
                                             &request.pipeline->handle);
}

Status Pipelines::compile(ThreadPool &pool) {
  pool.forEach(int64_t(pending.size()), [&](int64_t index, int64_t) {
    pending[size_t(index)].result = create(pending[size_t(index)]);
  });
  std::erase_if(pending, [&](const Request &request) {
    if (request.result != VK_SUCCESS)
      return false;
    isSaved = false;
    cleanup.add([this, handle = request.pipeline->handle] {
      device.api.vkDestroyPipeline(device.handle, handle, nullptr);
    });
    return true;
  });
  if (pending.empty())
    return {};
  // The pool skips the rest of a loop whose run is cancelled.
  return pending[0].result == VK_NOT_READY ? makeError("the run was cancelled")
                                           : device.check(pending[0].result, "create a pipeline");
}

void Pipelines::save() {
  if (!std::exchange(isSaved, true))
    file.save();
}

} // namespace model_mlir::vulkan
