#include "Descriptors.h"

#include <cstring>

namespace model_mlir::vulkan {

constexpr int64_t kParameterBytes = roundUp(sizeof(Geometry), kBindingAlignment);
/// The geometry, the result, the operands, and one more.
constexpr size_t kMostBindings = 2 + std::size(Geometry().sizes);

static int64_t bytesFor(const Dispatch &dispatch) {
  return kParameterBytes + roundUp(int64_t(dispatch.table.size()) * kTexelBytes, kBindingAlignment);
}

std::vector<VkDescriptorType> Descriptors::typesOf(const Dispatch &dispatch,
                                                   std::span<const Slot> slots) const {
  std::vector<VkDescriptorType> types = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER};
  for (int value : dispatch.values)
    types.push_back(!slots[value].resource.image ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                    : types.size() == 1          ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
                                                 : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
  if (!dispatch.table.empty())
    types.push_back(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  // Vulkan promises so many storage buffers, but many more that are read as texels.
  constexpr int kPromised = 4;
  if (device.tuning.hasFewBuffers &&
      std::ranges::count(types, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) > kPromised)
    std::fill(types.begin() + 1 + kPromised, types.end(), VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER);
  return types;
}

Status Descriptors::allocateSets() {
  const Api &api = device.api;
  sets.clear();
  for (Binding &binding : bindings)
    binding.layout = VK_NULL_HANDLE;
  const auto count = uint32_t(bindings.size()), most = uint32_t(count * kMostBindings);
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, count},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, 2 * count},
                                        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, most},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, most}};
  MODEL_ASSIGN(pool, device.create(api.vkCreateDescriptorPool, api.vkDestroyDescriptorPool,
                                   {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = count,
                                    .poolSizeCount = std::size(sizes),
                                    .pPoolSizes = sizes},
                                   sets, "create a descriptor pool"));
  for (Binding &binding : bindings) {
    const VkDescriptorSetAllocateInfo info = {.sType =
                                                  VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              .descriptorPool = pool,
                                              .descriptorSetCount = 1,
                                              .pSetLayouts = &binding.pipeline->bindings};
    MODEL_TRY(device.check(api.vkAllocateDescriptorSets(device.handle, &info, &binding.set),
                           "allocate descriptors"));
    binding.layout = binding.pipeline->bindings;
  }
  return {};
}

Result<VkBufferView> Descriptors::viewOf(const Resource &range) {
  const int64_t texels = range.extents.bytes() / kTexelBytes,
                most = device.physical->properties.limits.maxTexelBufferElements;
  if (texels > most)
    return makeError("it needs a buffer of ", texels, " texels, but maxTexelBufferElements is ",
                     most);
  return device.create(device.api.vkCreateBufferView, device.api.vkDestroyBufferView,
                       {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                        .buffer = range.buffer,
                        .format = VK_FORMAT_R32G32B32A32_SFLOAT,
                        .offset = VkDeviceSize(range.offset),
                        .range = VkDeviceSize(range.extents.bytes())},
                       views, "create a buffer view");
}

Status Descriptors::writeSet(const Dispatch &dispatch, VkDescriptorSet set,
                             std::span<const Slot> slots, int64_t offset) {
  std::memcpy(parameters.mapped + offset, static_cast<const Geometry *>(&dispatch.parameters),
              sizeof(Geometry));
  std::ranges::copy(dispatch.table,
                    reinterpret_cast<ivec4 *>(parameters.mapped + offset + kParameterBytes));
  const Resource head{.extents = {Storage::Buffer, kParameterBytes / kTexelBytes},
                      .buffer = parameters.buffer,
                      .offset = parameters.offset + offset};
  const Resource table{.extents = {Storage::Buffer, int64_t(dispatch.table.size())},
                       .buffer = head.buffer,
                       .offset = head.offset + kParameterBytes};

  const std::vector<VkDescriptorType> types = typesOf(dispatch, slots);
  std::array<VkWriteDescriptorSet, kMostBindings> writes;
  std::array<VkDescriptorBufferInfo, kMostBindings> ranges;
  std::array<VkDescriptorImageInfo, kMostBindings> images;
  std::array<VkBufferView, kMostBindings> texels = {};
  for (uint32_t i = 0; i < types.size(); ++i) {
    const Resource &resource = i == 0 ? head
                               : i > dispatch.values.size()
                                   ? table
                                   : slots[dispatch.values[i - 1]].resource;
    ranges[i] = {resource.buffer, VkDeviceSize(resource.offset),
                 VkDeviceSize(resource.extents.bytes())};
    images[i] = {VK_NULL_HANDLE, resource.view, VK_IMAGE_LAYOUT_GENERAL};
    if (types[i] == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER) {
      MODEL_ASSIGN(view, viewOf(resource));
      texels[i] = view;
    }
    writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                 .dstSet = set,
                 .dstBinding = i,
                 .descriptorCount = 1,
                 .descriptorType = types[i],
                 .pImageInfo = &images[i],
                 .pBufferInfo = &ranges[i],
                 .pTexelBufferView = &texels[i]};
  }
  device.api.vkUpdateDescriptorSets(device.handle, uint32_t(types.size()), writes.data(), 0,
                                    nullptr);
  return {};
}

Status Descriptors::write(std::span<const Dispatch> dispatches, std::span<const Slot> slots,
                          ThreadPool &threads) {
  views.clear();
  bindings.resize(dispatches.size());
  bool needsSets = false;
  int64_t bytes = 0;
  for (size_t i = 0; i < dispatches.size(); ++i) {
    const Dispatch &dispatch = dispatches[i];
    MODEL_ASSIGN(pipeline, pipelines.request(dispatch, typesOf(dispatch, slots)));
    bindings[i].pipeline = pipeline;
    needsSets |= bindings[i].layout != pipeline->bindings;
    bytes += bytesFor(dispatch);
  }
  MODEL_TRY(pipelines.compile(threads));
  if (needsSets)
    MODEL_TRY(allocateSets());
  // The pool takes nothing back, but doubling bounds what is lost.
  if (bytes > parameters.bytes) {
    Resource larger{.bytes = std::max(bytes, 2 * parameters.bytes)};
    MODEL_TRY(room.place(larger, sets));
    parameters = larger;
  }
  for (int64_t i = 0, offset = 0; i < std::ssize(dispatches); offset += bytesFor(dispatches[i++]))
    if (dispatches[i].parameters.items > 0)
      MODEL_TRY(writeSet(dispatches[i], bindings[i].set, slots, offset));
  return {};
}

void Descriptors::launch(VkCommandBuffer into, size_t dispatch, const Scalars &scalars,
                         int64_t groups) const {
  const Api &api = device.api;
  const Pipeline &pipeline = *bindings[dispatch].pipeline;
  api.vkCmdBindPipeline(into, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
  api.vkCmdBindDescriptorSets(into, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1,
                              &bindings[dispatch].set, 0, nullptr);
  api.vkCmdPushConstants(into, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof scalars,
                         &scalars);
  api.vkCmdDispatch(into, uint32_t(groups), 1, 1);
}

} // namespace model_mlir::vulkan
