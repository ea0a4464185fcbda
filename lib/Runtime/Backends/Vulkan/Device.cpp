#include "Device.h"

namespace model_mlir::vulkan {

constexpr VkFormat kFormat = VK_FORMAT_R32G32B32A32_SFLOAT;
constexpr VkImageSubresourceRange kWholeImage = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
constexpr VkBufferUsageFlags kCopied =
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

static Result<std::vector<int64_t>> parseList(std::string_view text, size_t count) {
  std::vector<int64_t> numbers;
  const char *at = text.data(), *end = at + text.size();
  for (size_t i = 0; i < count && !text.empty(); ++i) {
    auto [next, error] = std::from_chars(at, end, numbers.emplace_back());
    const bool isLast = i + 1 == count;
    if (error != std::errc() || numbers[i] < 1 ||
        (isLast ? next != end : next == end || *next != ','))
      return makeError("expected ", count == 1 ? "a positive number" : "three positive numbers",
                       ", but got '", text, "'");
    at = isLast ? next : next + 1;
  }
  return numbers;
}

Status Device::lowerLimits(const Resources &resources) {
  Result<std::vector<int64_t>> textures = parseList(resources.option(kTextureLimitsOption), 3),
                               bytes = parseList(resources.option(kBufferLimitOption), 1);
  MODEL_TRY(textures.takeError().within({"the texture limits"}));
  MODEL_TRY(bytes.takeError().within({"the buffer limit"}));
  Limits held = limits;
  MODEL_TRY(held.set(*textures, bytes->empty() ? 0 : bytes->front()));
  limits = {std::min(limits.width, held.width), std::min(limits.height, held.height),
            std::min(limits.side, held.side), std::min(limits.bufferBytes, held.bufferBytes)};
  return {};
}

Status Device::open(const Resources &resources) {
  MODEL_TRY(driver.open(!resources.option(kValidateOption).empty()));
  MODEL_ASSIGN(index, findDevice(driver.describeDevices(), resources.option(kDeviceOption)));
  physical = &driver.devices[index];
  limits = physical->info().limits;
  MODEL_TRY(lowerLimits(resources));
  api.vkGetPhysicalDeviceMemoryProperties(physical->handle, &memories);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueFamilyIndex = physical->queueFamily,
                                          .queueCount = 1,
                                          .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues};
  MODEL_TRY(
      check(api.vkCreateDevice(physical->handle, &info, nullptr, &handle), "open the device"));
  cleanup.add([this] { api.vkDestroyDevice(handle, nullptr); });
  api.vkGetDeviceQueue(handle, physical->queueFamily, 0, &queue);
  MODEL_ASSIGN(made,
               create(api.vkCreateFence, api.vkDestroyFence,
                      {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, cleanup, "create a fence"));
  fence = made;
  return {};
}

Status Device::chooseMemory(Resource &resource, const VkMemoryRequirements &needs,
                            VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred) const {
  // Images and buffers lie side by side in one allocation.
  resource.alignment =
      std::max(needs.alignment, physical->properties.limits.bufferImageGranularity);
  resource.bytes = needs.size;
  for (VkMemoryPropertyFlags flags : {required | preferred, required})
    for (resource.memoryType = 0; resource.memoryType < memories.memoryTypeCount;
         ++resource.memoryType)
      if ((needs.memoryTypeBits >> resource.memoryType & 1) &&
          (memories.memoryTypes[resource.memoryType].propertyFlags & flags) == flags)
        return {};
  return makeError("the Vulkan device has no suitable kind of memory");
}

Result<Resource> Device::createBuffer(const Extents &extents, VkBufferUsageFlags usage,
                                      VkMemoryPropertyFlags required,
                                      VkMemoryPropertyFlags preferred, Cleanup &owner) const {
  MODEL_ASSIGN(buffer, create(api.vkCreateBuffer, api.vkDestroyBuffer,
                              {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = VkDeviceSize(extents.bytes()),
                               .usage = usage},
                              owner, "create a buffer"));
  Resource resource{extents, buffer};
  VkMemoryRequirements needs;
  api.vkGetBufferMemoryRequirements(handle, buffer, &needs);
  MODEL_TRY(chooseMemory(resource, needs, required, preferred));
  return resource;
}

Result<Resource> Device::createHostBuffer(int64_t bytes, HostUse use, Cleanup &owner) const {
  const bool isStaging = use == HostUse::Staging;
  return createBuffer(
      {Storage::Buffer, std::max<int64_t>(divideUp(bytes, kTexelBytes), 1)},
      isStaging ? kCopied : VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
      isStaging ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, owner);
}

static VkExtent3D toVulkan(const Extents &extents) {
  return {uint32_t(extents.width), uint32_t(extents.height), uint32_t(extents.depth)};
}

Result<Resource> Device::createResource(const Extents &extents, Cleanup &owner) const {
  MODEL_TRY(limits.check(extents));
  if (!isImage(extents.storage))
    return createBuffer(extents, kCopied | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, 0,
                        VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, owner);
  const bool isWeight = extents.storage == Storage::PackedTexture;
  const VkImageUsageFlags written = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  MODEL_ASSIGN(image, create(api.vkCreateImage, api.vkDestroyImage,
                             {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = isWeight ? VK_IMAGE_TYPE_2D : VK_IMAGE_TYPE_3D,
                              .format = kFormat,
                              .extent = toVulkan(extents),
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_SAMPLED_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT | (isWeight ? 0 : written)},
                             owner, "create an image"));
  Resource resource{.extents = extents, .image = image};
  VkMemoryRequirements needs;
  api.vkGetImageMemoryRequirements(handle, image, &needs);
  MODEL_TRY(chooseMemory(resource, needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT));
  return resource;
}

Result<std::shared_ptr<Memory>> Device::allocate(uint32_t type, VkDeviceSize bytes,
                                                 MemoryBudget *budget) const {
  if (budget && bytes > budget->limit - budget->used)
    return makeError("it needs ", bytes, " bytes, which is past the memory limit of ",
                     budget->limit);
  auto memory = std::make_shared<Memory>();
  Result<VkDeviceMemory> made = create(api.vkAllocateMemory, api.vkFreeMemory,
                                       {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = bytes,
                                        .memoryTypeIndex = type},
                                       memory->cleanup, "allocate them");
  MODEL_TRY(made.takeError().within({"it needs ", bytes, " bytes"}));
  memory->handle = *made;
  memory->size = bytes;
  if (budget) {
    budget->used += bytes;
    memory->cleanup.add([budget, bytes] { budget->used -= bytes; });
  }
  void *mapped = nullptr;
  if (memories.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)
    MODEL_TRY(check(api.vkMapMemory(handle, *made, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory"));
  memory->mapped = static_cast<std::byte *>(mapped);
  return memory;
}

Status Device::bind(Resource &resource, const std::shared_ptr<Memory> &memory, VkDeviceSize offset,
                    Cleanup &owner) const {
  owner.add([memory] {});
  resource.mapped = memory->mapped ? memory->mapped + offset : nullptr;
  if (resource.buffer)
    return check(api.vkBindBufferMemory(handle, resource.buffer, memory->handle, offset),
                 "bind a buffer");
  MODEL_TRY(check(api.vkBindImageMemory(handle, resource.image, memory->handle, offset),
                  "bind an image"));
  const bool isWeight = resource.extents.storage == Storage::PackedTexture;
  MODEL_ASSIGN(view, create(api.vkCreateImageView, api.vkDestroyImageView,
                            {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                             .image = resource.image,
                             .viewType = isWeight ? VK_IMAGE_VIEW_TYPE_2D : VK_IMAGE_VIEW_TYPE_3D,
                             .format = kFormat,
                             .subresourceRange = kWholeImage},
                            owner, "create an image view"));
  resource.view = view;
  return {};
}

Result<std::shared_ptr<Memory>> Device::scratch(uint32_t type, VkDeviceSize bytes,
                                                MemoryBudget &budget) {
  std::shared_ptr<Memory> last = scratches[type].lock();
  if (last && last->size >= bytes)
    return last;
  // Earlier plans keep the smaller memory, so growing by a factor bounds what they all hold.
  const VkDeviceSize grown = last ? last->size + last->size / 2 : 0;
  MODEL_ASSIGN(memory,
               allocate(type,
                        std::max(bytes, std::min<VkDeviceSize>(grown, budget.limit - budget.used)),
                        &budget));
  scratches[type] = memory;
  return memory;
}

Result<VkCommandBuffer> Device::record(Cleanup &owner,
                                       const std::function<Status(VkCommandBuffer)> &record) const {
  MODEL_ASSIGN(pool, create(api.vkCreateCommandPool, api.vkDestroyCommandPool,
                            {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                             .queueFamilyIndex = physical->queueFamily},
                            owner, "create a command pool"));
  const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = pool,
                                            .commandBufferCount = 1};
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  MODEL_TRY(check(api.vkAllocateCommandBuffers(handle, &info, &commands), "record commands"));
  MODEL_TRY(check(api.vkBeginCommandBuffer(commands, &begin), "record commands"));
  MODEL_TRY(record(commands));
  MODEL_TRY(check(api.vkEndCommandBuffer(commands), "record commands"));
  return commands;
}

Status Device::submit(VkCommandBuffer commands) {
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &commands};
  MODEL_TRY(check(api.vkResetFences(handle, 1, &fence), "reset a fence"));
  MODEL_TRY(check(api.vkQueueSubmit(queue, 1, &info, fence), "submit commands"));
  MODEL_TRY(check(api.vkWaitForFences(handle, 1, &fence, VK_TRUE, UINT64_MAX), "run commands"));
  return driver.checkValidation();
}

void Device::barrier(VkCommandBuffer commands, std::span<const Resource *const> images,
                     VkImageLayout from, VkImageLayout to) const {
  constexpr VkPipelineStageFlags kStages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  constexpr VkAccessFlags kAll = kWrites | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  const VkMemoryBarrier memory = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = kWrites, .dstAccessMask = kAll};
  std::vector<VkImageMemoryBarrier> changes;
  for (const Resource *resource : images)
    if (resource->image)
      changes.push_back({.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                         .srcAccessMask = kWrites,
                         .dstAccessMask = kAll,
                         .oldLayout = from,
                         .newLayout = to,
                         .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                         .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                         .image = resource->image,
                         .subresourceRange = kWholeImage});
  api.vkCmdPipelineBarrier(commands, kStages, kStages, 0, 1, &memory, 0, nullptr, changes.size(),
                           changes.data());
}

void Device::barrierToHost(VkCommandBuffer commands) const {
  const VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  api.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0,
                           1, &memory, 0, nullptr, 0, nullptr);
}

void Device::copy(VkCommandBuffer commands, const Resource &resource, const Resource &staging,
                  int64_t offset, bool toDevice) const {
  const auto at = VkDeviceSize(offset);
  if (resource.buffer) {
    const VkBufferCopy part = {toDevice ? at : 0, toDevice ? 0 : at,
                               VkDeviceSize(resource.extents.bytes())};
    return api.vkCmdCopyBuffer(commands, toDevice ? staging.buffer : resource.buffer,
                               toDevice ? resource.buffer : staging.buffer, 1, &part);
  }
  const VkBufferImageCopy part = {.bufferOffset = at,
                                  .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                  .imageExtent = toVulkan(resource.extents)};
  const std::array image = {&resource};
  const VkImageLayout layout =
      toDevice ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  barrier(commands, image, toDevice ? VK_IMAGE_LAYOUT_UNDEFINED : VK_IMAGE_LAYOUT_GENERAL, layout);
  if (toDevice)
    api.vkCmdCopyBufferToImage(commands, staging.buffer, resource.image, layout, 1, &part);
  else
    api.vkCmdCopyImageToBuffer(commands, resource.image, layout, staging.buffer, 1, &part);
  barrier(commands, image, layout);
}

} // namespace model_mlir::vulkan
