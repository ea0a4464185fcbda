#include "Device.h"

namespace model_mlir::vulkan {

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
  tuning = Tuning::of(*physical);
  tuning.bufferBytes = limits.bufferBytes;
  MODEL_TRY(tuning.set(resources.option(kTuningOption), *physical));

  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueFamilyIndex = physical->queueFamily,
                                          .queueCount = 1,
                                          .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues};
  MODEL_TRY(check(physical->features.createDevice(api, physical->handle, info, handle),
                  "open the device"));
  cleanup.add([this] { api.vkDestroyDevice(handle, nullptr); });
  api.vkGetDeviceQueue(handle, physical->queueFamily, 0, &queue);
  for (VkFence &fence : fences) {
    MODEL_ASSIGN(made,
                 create(api.vkCreateFence, api.vkDestroyFence,
                        {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, cleanup, "create a fence"));
    fence = made;
  }
  MODEL_ASSIGN(pool, createCommandPool(cleanup));
  MODEL_ASSIGN(commands, allocateCommands(pool));
  oncePool = pool;
  once = commands;
  return {};
}

Status Device::check(VkResult result, const char *action) {
  isLost |= result == VK_ERROR_DEVICE_LOST;
  return vulkan::check(result, action);
}

Result<VkCommandPool> Device::createCommandPool(Cleanup &owner) {
  return create(api.vkCreateCommandPool, api.vkDestroyCommandPool,
                {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                 .queueFamilyIndex = physical->queueFamily},
                owner, "create a command pool");
}

Result<VkCommandBuffer> Device::allocateCommands(VkCommandPool pool) {
  const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = pool,
                                            .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  MODEL_TRY(check(api.vkAllocateCommandBuffers(handle, &info, &commands), "record commands"));
  return commands;
}

Status Device::begin(VkCommandBuffer commands) {
  const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  return check(api.vkBeginCommandBuffer(commands, &info), "record commands");
}

Status Device::end(VkCommandBuffer commands) {
  return check(api.vkEndCommandBuffer(commands), "record commands");
}

Status Device::await(VkFence fence, const std::atomic<bool> *cancelled) {
  constexpr int64_t kSecond = 1'000'000'000, kSlice = kSecond / 20;
  // A submit is meant to take milliseconds. A CPU's may take any time, since it compiles in there.
  constexpr int kPatience = 600, kPatienceOnceCancelled = 20;
  const bool canHang = physical->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
  const int64_t start = steadyNanoseconds();
  // Slices are counted, and not the clock, which goes on while the process is suspended.
  for (int slices = 0;;) {
    const bool spins = steadyNanoseconds() - start < tuning.spin * int64_t(1000);
    const VkResult result = api.vkWaitForFences(handle, 1, &fence, VK_TRUE, spins ? 0 : kSlice);
    if (result != VK_TIMEOUT) {
      // Nothing says that the commands have ended.
      isLost |= result != VK_SUCCESS;
      return check(result, "run commands");
    }
    slices += int(!spins && canHang);
    if (slices >= (cancelled && *cancelled ? kPatienceOnceCancelled : kPatience)) {
      isLost = isHung = true;
      return makeError("Vulkan cannot run commands: the device does not answer");
    }
  }
}

Status Device::submit(std::span<const VkCommandBuffer> list, size_t &done,
                      const std::atomic<bool> *cancelled) {
  Status status;
  done = 0;
  for (size_t sent = 0; !isLost && done < list.size();) {
    if (sent < std::min(list.size(), done + fences.size()) && status.ok() &&
        !(cancelled && *cancelled)) {
      const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &list[sent]};
      VkFence fence = fences[sent % fences.size()];
      status = check(api.vkResetFences(handle, 1, &fence), "reset a fence");
      if (status.ok())
        status = check(api.vkQueueSubmit(queue, 1, &info, fence), "submit commands");
      sent += size_t(status.ok());
    } else if (done == sent) {
      return status.ok() ? makeError("the run was cancelled") : std::move(status);
    } else if (Status ended = await(fences[done++ % fences.size()], cancelled); !ended.ok()) {
      status = std::move(ended);
    }
  }
  if (!isLost)
    return driver.checkValidation();
  // A lost device answers at once, and only then may what it was using be destroyed.
  if (!isHung)
    api.vkDeviceWaitIdle(handle);
  return status.ok() ? check(VK_ERROR_DEVICE_LOST, "run commands") : std::move(status);
}

Status Device::runOnce(const std::function<void(VkCommandBuffer)> &record) {
  MODEL_TRY(check(api.vkResetCommandPool(handle, oncePool, 0), "record commands"));
  MODEL_TRY(begin(once));
  barrier(once);
  record(once);
  MODEL_TRY(end(once));
  size_t done = 0;
  return submit({&once, 1}, done);
}

void Device::barrierBetweenShaders(VkCommandBuffer commands) const {
  const VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                  .dstAccessMask =
                                      VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
  api.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                           VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &memory, 0, nullptr, 0,
                           nullptr);
}

void Device::barrier(VkCommandBuffer commands, std::span<const VkImage> images, VkImageLayout from,
                     VkImageLayout to) const {
  constexpr VkPipelineStageFlags kStages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  constexpr VkAccessFlags kAll = kWrites | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  const VkMemoryBarrier memory = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = kWrites, .dstAccessMask = kAll};
  std::vector<VkImageMemoryBarrier> changes;
  changes.reserve(images.size());
  for (VkImage image : images)
    changes.push_back({.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                       .srcAccessMask = kWrites,
                       .dstAccessMask = kAll,
                       .oldLayout = from,
                       .newLayout = to,
                       .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                       .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                       .image = image,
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

} // namespace model_mlir::vulkan
