// One instance's Vulkan device and its queue.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_DEVICE_H
#define MODEL_MLIR_RUNTIME_VULKAN_DEVICE_H

#include "Driver.h"
#include "Tuning.h"
#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::vulkan {

class Device {
public:
  Status open(const Resources &resources);

  /// As the free function, but it notes a lost device.
  Status check(VkResult result, const char *action);

  /// Calls a vkCreate function, and has `owner` call its vkDestroy.
  template <typename Info, typename Handle>
  Result<Handle> create(VkResult(VKAPI_PTR *make)(VkDevice, const Info *,
                                                  const VkAllocationCallbacks *, Handle *),
                        void(VKAPI_PTR *destroy)(VkDevice, Handle, const VkAllocationCallbacks *),
                        const Info &info, Cleanup &owner, const char *action) {
    Handle made = VK_NULL_HANDLE;
    MODEL_TRY(check(make(handle, &info, nullptr, &made), action));
    owner.add([destroy, device = handle, made] { destroy(device, made, nullptr); });
    return made;
  }

  Result<VkCommandPool> createCommandPool(Cleanup &owner);
  Result<VkCommandBuffer> allocateCommands(VkCommandPool pool);
  Status begin(VkCommandBuffer commands);
  Status end(VkCommandBuffer commands);

  /// Submits each in turn, and waits for those that it has submitted. `done` counts them. It stops
  /// early once `cancelled` is set.
  Status submit(std::span<const VkCommandBuffer> list, size_t &done,
                const std::atomic<bool> *cancelled = nullptr);
  /// Runs the commands that `record` gives, after all earlier ones.
  Status runOnce(const std::function<void(VkCommandBuffer)> &record);

  /// Orders later shaders after earlier ones.
  void barrierBetweenShaders(VkCommandBuffer commands) const;
  /// Orders every later command after every earlier one. By default it discards what `images` held,
  /// and makes them usable by shaders.
  void barrier(VkCommandBuffer commands, std::span<const VkImage> images = {},
               VkImageLayout from = VK_IMAGE_LAYOUT_UNDEFINED,
               VkImageLayout to = VK_IMAGE_LAYOUT_GENERAL) const;
  /// Lets the host read what has been copied to it.
  void barrierToHost(VkCommandBuffer commands) const;

  Driver driver;
  const Api &api = driver.api;
  const PhysicalDevice *physical = nullptr;
  VkDevice handle = VK_NULL_HANDLE;
  Limits limits;
  Tuning tuning = {};
  /// Nothing more can run on it.
  bool isLost = false;
  /// Nor may anything be destroyed, since commands have not ended.
  bool isHung = false;

private:
  Status lowerLimits(const Resources &resources);
  Status await(VkFence fence, const std::atomic<bool> *cancelled);

  VkQueue queue = VK_NULL_HANDLE;
  /// One submit waits while another runs, so that the device is never idle.
  std::array<VkFence, 2> fences = {};
  VkCommandPool oncePool = VK_NULL_HANDLE;
  VkCommandBuffer once = VK_NULL_HANDLE;
  Cleanup cleanup;
};

constexpr VkImageSubresourceRange kWholeImage = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

} // namespace model_mlir::vulkan

#endif
