#include "Memory.h"

namespace model_mlir::vulkan {

namespace {

struct Needs {
  VkBufferUsageFlags usage;
  VkMemoryPropertyFlags required, preferred;
};

constexpr VkBufferUsageFlags kCopied =
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
constexpr VkMemoryPropertyFlags kMapped =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr Needs kNeeds[kNumUses] = {
    {kCopied | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT, 0,
     VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
    {0, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
    {kCopied, kMapped, VK_MEMORY_PROPERTY_HOST_CACHED_BIT},
    {VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, kMapped,
     VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}};

VkFormat formatOf(const Extents &extents) {
  return extents.half ? VK_FORMAT_R16G16B16A16_SFLOAT : VK_FORMAT_R32G32B32A32_SFLOAT;
}

VkExtent3D toVulkan(const Extents &extents) {
  return {uint32_t(extents.width), uint32_t(extents.height), uint32_t(extents.depth)};
}

} // namespace

/// Tries the preferred kinds of memory, and then any other, until one has room.
Status Memory::allocateFrom(Block &block, Use use, const VkMemoryRequirements &needs) {
  // Other flags mark memory that needs a feature, or holds no data.
  constexpr VkMemoryPropertyFlags kKnown =
      kMapped | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  const auto [usage, required, preferred] = kNeeds[size_t(use)];
  VkPhysicalDeviceMemoryProperties kinds;
  device.api.vkGetPhysicalDeviceMemoryProperties(device.physical->handle, &kinds);
  Status status = makeError("the Vulkan device has no suitable kind of memory with room");
  for (bool isPreferred : {true, false}) {
    for (uint32_t type = 0; type < kinds.memoryTypeCount; ++type) {
      const auto [flags, heap] = kinds.memoryTypes[type];
      if (!(needs.memoryTypeBits >> type & 1) || (flags & ~kKnown) ||
          (flags & required) != required || bool(flags & preferred) != isPreferred ||
          needs.size > kinds.memoryHeaps[heap].size)
        continue;
      Result<VkDeviceMemory> made =
          device.create(device.api.vkAllocateMemory, device.api.vkFreeMemory,
                        {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                         .allocationSize = needs.size,
                         .memoryTypeIndex = type},
                        block.cleanup, "allocate them");
      block.memory = *made;
      if (status = made.takeError(); status.ok())
        return {};
    }
  }
  return status;
}

Result<std::shared_ptr<Block>> Memory::allocate(Use use, int64_t bytes, MemoryBudget *budget) {
  const Api &api = device.api;
  if (budget && size_t(bytes) > budget->limit - budget->used)
    return makeError("it needs ", bytes, " bytes, which is past the memory limit of ",
                     budget->limit);
  if (bytes > largestBlock())
    return makeError("it needs ", bytes, " bytes, but maxMemoryAllocationSize is ", largestBlock());
  if (allocations >= device.physical->properties.limits.maxMemoryAllocationCount)
    return makeError("it needs another allocation, but maxMemoryAllocationCount is ", allocations);
  auto block = std::make_shared<Block>();
  VkMemoryRequirements needs = {VkDeviceSize(bytes), 0, imageTypes};
  if (use != Use::Images) {
    MODEL_ASSIGN(buffer, device.create(api.vkCreateBuffer, api.vkDestroyBuffer,
                                       {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                        .size = VkDeviceSize(bytes),
                                        .usage = kNeeds[size_t(use)].usage},
                                       block->cleanup, "create a buffer"));
    block->buffer = buffer;
    api.vkGetBufferMemoryRequirements(device.handle, buffer, &needs);
  }
  MODEL_TRY(allocateFrom(*block, use, needs).within({"it needs ", bytes, " bytes"}));
  block->size = bytes;
  ++allocations;
  block->cleanup.add([this] { --allocations; });
  if (budget) {
    budget->used += size_t(bytes);
    block->cleanup.add([budget, bytes] { budget->used -= size_t(bytes); });
  }
  if (block->buffer)
    MODEL_TRY(device.check(api.vkBindBufferMemory(device.handle, block->buffer, block->memory, 0),
                           "bind a buffer"));
  void *mapped = nullptr;
  if (kNeeds[size_t(use)].required)
    MODEL_TRY(device.check(
        api.vkMapMemory(device.handle, block->memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory"));
  block->mapped = static_cast<std::byte *>(mapped);
  return block;
}

int64_t Memory::grown(const Block *last, int64_t bytes, const MemoryBudget &budget) const {
  const int64_t roomy = last ? last->size + last->size / 2 : 0;
  return std::max(bytes,
                  std::min({roomy, largestBlock(), int64_t(budget.limit - budget.used) / 4}));
}

Result<std::shared_ptr<Block>> Memory::scratch(Use use, size_t index, int64_t bytes,
                                               MemoryBudget &budget) {
  std::vector<std::weak_ptr<Block>> &blocks = scratches[size_t(use)];
  blocks.resize(std::max(blocks.size(), index + 1));
  std::shared_ptr<Block> last = blocks[index].lock();
  if (last && last->size >= bytes)
    return last;
  // Other regions keep the smaller block, so growing by a factor also bounds what they all hold.
  MODEL_ASSIGN(block, allocate(use, grown(last.get(), bytes, budget), &budget));
  blocks[index] = block;
  return block;
}

Result<Resource> Memory::createImage(const Extents &extents, Cleanup &owner) {
  const Api &api = device.api;
  const bool isWeight = extents.storage == Storage::PackedTexture;
  const VkImageUsageFlags written = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  MODEL_ASSIGN(image,
               device.create(api.vkCreateImage, api.vkDestroyImage,
                             {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = isWeight ? VK_IMAGE_TYPE_2D : VK_IMAGE_TYPE_3D,
                              .format = formatOf(extents),
                              .extent = toVulkan(extents),
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_SAMPLED_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT | (isWeight ? 0 : written)},
                             owner, "create an image"));
  VkMemoryRequirements needs;
  api.vkGetImageMemoryRequirements(device.handle, image, &needs);
  imageTypes = needs.memoryTypeBits;
  return Resource{.extents = extents,
                  .image = image,
                  .bytes = int64_t(needs.size),
                  .alignment = int64_t(needs.alignment)};
}

Status Memory::bind(Resource &resource, const Block &block, int64_t offset, Cleanup &owner) {
  const Api &api = device.api;
  resource.buffer = block.buffer;
  resource.offset = offset;
  resource.mapped = block.mapped ? block.mapped + offset : nullptr;
  if (!resource.image)
    return {};
  MODEL_TRY(device.check(
      api.vkBindImageMemory(device.handle, resource.image, block.memory, VkDeviceSize(offset)),
      "bind an image"));
  const bool isWeight = resource.extents.storage == Storage::PackedTexture;
  MODEL_ASSIGN(view,
               device.create(api.vkCreateImageView, api.vkDestroyImageView,
                             {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                              .image = resource.image,
                              .viewType = isWeight ? VK_IMAGE_VIEW_TYPE_2D : VK_IMAGE_VIEW_TYPE_3D,
                              .format = formatOf(resource.extents),
                              .subresourceRange = kWholeImage},
                             owner, "create an image view"));
  resource.view = view;
  return {};
}

void Memory::copy(VkCommandBuffer commands, std::span<const Copy> copies, bool toDevice) const {
  const Api &api = device.api;
  const VkImageLayout layout =
      toDevice ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  std::vector<VkImage> images;
  for (const auto [resource, staging] : copies)
    if (resource->image && !std::ranges::count(images, resource->image))
      images.push_back(resource->image);
  device.barrier(commands, images, toDevice ? VK_IMAGE_LAYOUT_UNDEFINED : VK_IMAGE_LAYOUT_GENERAL,
                 layout);
  for (const auto [resource, staging] : copies) {
    const auto [from, to] = toDevice ? std::pair(staging, resource) : std::pair(resource, staging);
    const VkBufferCopy range = {VkDeviceSize(from->offset), VkDeviceSize(to->offset),
                                VkDeviceSize(resource->extents.bytes())};
    const VkBufferImageCopy part = {.bufferOffset = VkDeviceSize(staging->offset),
                                    .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = toVulkan(resource->extents)};
    if (!resource->image)
      api.vkCmdCopyBuffer(commands, from->buffer, to->buffer, 1, &range);
    else if (toDevice)
      api.vkCmdCopyBufferToImage(commands, from->buffer, to->image, layout, 1, &part);
    else
      api.vkCmdCopyImageToBuffer(commands, from->image, layout, to->buffer, 1, &part);
  }
  if (toDevice)
    device.barrier(commands, images, layout);
  else
    device.barrierToHost(commands);
}

Status Pool::place(Resource &resource, Cleanup &owner) {
  // Blocks grow with the total, so that there are few of them and little of the last is unused.
  constexpr int64_t kLargest = 64 << 20;
  const int64_t least = use == Use::Parameters ? 1 << 20 : 4 << 20,
                usual = std::min(std::clamp(total / 4, least, kLargest), memory.largestBlock());
  int64_t offset = roundUp(used, resource.alignment);
  total += resource.bytes;
  if (blocks.empty() || offset + resource.bytes > blocks.back()->size) {
    const bool isAlone = !blocks.empty() && resource.bytes > usual / 2;
    MODEL_ASSIGN(block, memory.allocate(use, std::max(resource.bytes, isAlone ? 0 : usual)));
    blocks.insert(blocks.end() - int(isAlone), block);
    if (isAlone)
      return memory.bind(resource, *block, 0, owner);
    offset = 0;
  }
  used = offset + resource.bytes;
  return memory.bind(resource, *blocks.back(), offset, owner);
}

} // namespace model_mlir::vulkan
