// The Vulkan loader, an instance, and the devices that it has.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_DRIVER_H
#define MODEL_MLIR_RUNTIME_VULKAN_DRIVER_H

#include "model-mlir/Runtime/Vulkan.h"
#include "model-mlir/Support/Machine.h"

#include <atomic>
#include <functional>
#include <vulkan/vulkan_core.h>

// clang-format off
#define MODEL_MLIR_VULKAN_FUNCTIONS(F)                                                             \
  F(AllocateCommandBuffers) F(AllocateDescriptorSets) F(AllocateMemory) F(BeginCommandBuffer)      \
  F(BindBufferMemory) F(BindImageMemory) F(CmdBindDescriptorSets) F(CmdBindPipeline)               \
  F(CmdCopyBuffer) F(CmdCopyBufferToImage) F(CmdCopyImageToBuffer) F(CmdDispatch)                  \
  F(CmdPipelineBarrier) F(CmdResetQueryPool) F(CmdWriteTimestamp) F(CreateBuffer)                  \
  F(CreateCommandPool) F(CreateComputePipelines) F(CreateDebugUtilsMessengerEXT)                   \
  F(CreateDescriptorPool) F(CreateDescriptorSetLayout) F(CreateDevice) F(CreateFence)              \
  F(CreateImage) F(CreateImageView) F(CreatePipelineLayout) F(CreateQueryPool)                     \
  F(CreateShaderModule) F(DestroyBuffer) F(DestroyCommandPool) F(DestroyDebugUtilsMessengerEXT)    \
  F(DestroyDescriptorPool) F(DestroyDescriptorSetLayout) F(DestroyDevice) F(DestroyFence)          \
  F(DestroyImage) F(DestroyImageView) F(DestroyInstance) F(DestroyPipeline)                        \
  F(DestroyPipelineLayout) F(DestroyQueryPool) F(DestroyShaderModule) F(EndCommandBuffer)          \
  F(EnumeratePhysicalDevices) F(FreeMemory) F(GetBufferMemoryRequirements) F(GetDeviceQueue)       \
  F(GetImageMemoryRequirements) F(GetPhysicalDeviceMemoryProperties)                               \
  F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceQueueFamilyProperties) F(GetQueryPoolResults)  \
  F(MapMemory) F(QueueSubmit) F(ResetFences) F(UpdateDescriptorSets) F(WaitForFences)
// clang-format on

namespace model_mlir::vulkan {

struct Api {
#define MODEL_MLIR_DECLARE(name) PFN_vk##name vk##name = nullptr;
  MODEL_MLIR_VULKAN_FUNCTIONS(MODEL_MLIR_DECLARE)
#undef MODEL_MLIR_DECLARE
};

/// An error that says what could not be done, as in "create an image", unless the call succeeded.
Status check(VkResult result, const char *action);

/// Undoes things in the reverse of their order when it is destroyed.
class Cleanup {
public:
  Cleanup() = default;
  Cleanup(const Cleanup &) = delete;
  ~Cleanup();

  void add(std::function<void()> action);

private:
  std::vector<std::function<void()>> actions;
  unsigned process = forkCount();
};

struct PhysicalDevice {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  uint32_t queueFamily, timestampBits;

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
  Status findDevices(VkInstance instance);

  std::atomic<int> messages = 0;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
