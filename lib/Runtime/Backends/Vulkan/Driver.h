// The Vulkan loader, an instance, and the devices that it has.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_DRIVER_H
#define MODEL_MLIR_RUNTIME_VULKAN_DRIVER_H

#include "Features.h"
#include "model-mlir/Runtime/Vulkan.h"
#include "model-mlir/Support/Machine.h"

#include <atomic>
#include <functional>
#include <vulkan/vulkan_core.h>

// clang-format off
#define MODEL_MLIR_VULKAN_FUNCTIONS(F)                                                             \
  F(AllocateCommandBuffers) F(AllocateDescriptorSets) F(AllocateMemory) F(BeginCommandBuffer)      \
  F(BindBufferMemory) F(BindImageMemory) F(CmdBindDescriptorSets) F(CmdBindPipeline)               \
  F(CmdCopyBuffer) F(CmdCopyBufferToImage) F(CmdCopyImageToBuffer) F(CmdDispatch) F(CmdFillBuffer) \
  F(CmdPipelineBarrier) F(CmdPushConstants) F(CmdResetQueryPool) F(CmdWriteTimestamp)              \
  F(CreateBuffer) F(CreateBufferView) F(CreateCommandPool) F(CreateComputePipelines)               \
  F(CreateDebugUtilsMessengerEXT) F(CreateDescriptorPool) F(CreateDescriptorSetLayout)             \
  F(CreateDevice) F(CreateFence) F(CreateImage) F(CreateImageView) F(CreatePipelineCache)          \
  F(CreatePipelineLayout) F(CreateQueryPool) F(CreateShaderModule) F(DestroyBuffer)                \
  F(DestroyBufferView) F(DestroyCommandPool) F(DestroyDebugUtilsMessengerEXT)                      \
  F(DestroyDescriptorPool) F(DestroyDescriptorSetLayout) F(DestroyDevice) F(DestroyFence)          \
  F(DestroyImage) F(DestroyImageView) F(DestroyInstance) F(DestroyPipeline)                        \
  F(DestroyPipelineCache) F(DestroyPipelineLayout) F(DestroyQueryPool) F(DestroyShaderModule)      \
  F(DeviceWaitIdle) F(EndCommandBuffer) F(EnumerateDeviceExtensionProperties)                      \
  F(EnumeratePhysicalDevices) F(FreeMemory) F(GetBufferMemoryRequirements) F(GetDeviceQueue)       \
  F(GetImageMemoryRequirements) F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceMemoryProperties) \
  F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceProperties2)                                   \
  F(GetPhysicalDeviceQueueFamilyProperties) F(GetPipelineCacheData) F(GetQueryPoolResults)         \
  F(MapMemory) F(QueueSubmit) F(ResetCommandPool) F(ResetFences) F(UpdateDescriptorSets)           \
  F(WaitForFences)
// clang-format on

namespace model_mlir::vulkan {

struct Api {
#define MODEL_MLIR_DECLARE(name) PFN_vk##name vk##name = nullptr;
  MODEL_MLIR_VULKAN_FUNCTIONS(MODEL_MLIR_DECLARE)
#undef MODEL_MLIR_DECLARE
#ifdef MODEL_MLIR_HAS_MATRICES
  PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR listMatrices = nullptr;
#endif
};

/// An error that says what could not be done, as in "create an image", unless the call succeeded.
Status check(VkResult result, const char *action);

/// Calls one of the functions that give a count first, and then so many items.
template <typename Item, typename List>
Result<std::vector<Item>> enumerate(const char *action, const List &list, const Item &blank = {}) {
  uint32_t count = 0;
  MODEL_TRY(check(list(&count, nullptr), action));
  std::vector<Item> items(count, blank);
  MODEL_TRY(check(list(&count, items.data()), action));
  items.resize(count);
  return items;
}

bool hasExtension(std::span<const VkExtensionProperties> extensions, std::string_view name);

/// Undoes things in the reverse of their order when it is destroyed.
class Cleanup {
public:
  Cleanup() = default;
  Cleanup(const Cleanup &) = delete;
  ~Cleanup() { clear(); }

  void add(std::function<void()> action);
  /// Undoes them now.
  void clear();

private:
  std::vector<std::function<void()>> actions;
  unsigned process = forkCount();
};

struct PhysicalDevice {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  uint32_t queueFamily, timestampBits;
  Features features = {};

  DeviceInfo info() const;
};

class Driver {
public:
  Status open(bool validate);
  /// Fails if the validation layer has said anything since the last call.
  Status checkValidation();
  std::vector<DeviceInfo> describeDevices() const;

  Api api;
  /// Best first. There is at least one.
  std::vector<PhysicalDevice> devices;

private:
  Status findDevices(VkInstance instance, uint32_t version);

  std::atomic<int> messages = 0;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
