// One instance's Vulkan device: its queue, its memory, and the images and buffers in that.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_DEVICE_H
#define MODEL_MLIR_RUNTIME_VULKAN_DEVICE_H

#include "Driver.h"
#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::vulkan {

struct Memory {
  VkDeviceMemory handle = VK_NULL_HANDLE;
  VkDeviceSize size = 0;
  /// Null unless the host can see it.
  std::byte *mapped = nullptr;
  Cleanup cleanup;
};

/// An image or a buffer. The Cleanup that it was created with owns it.
struct Resource {
  Extents extents;
  VkBuffer buffer = VK_NULL_HANDLE;
  VkImage image = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
  uint32_t memoryType = 0;
  VkDeviceSize bytes = 0, alignment = 1;
  /// Set by Device::bind, if the host can see the memory.
  std::byte *mapped = nullptr;
};

/// What a buffer that the host writes is for.
enum class HostUse : uint8_t { Staging, Parameters };

class Device {
public:
  Status open(const Resources &resources);

  /// Calls a vkCreate function, and has `cleanup` call its vkDestroy.
  template <typename Info, typename Handle>
  Result<Handle> create(VkResult(VKAPI_PTR *make)(VkDevice, const Info *,
                                                  const VkAllocationCallbacks *, Handle *),
                        void(VKAPI_PTR *destroy)(VkDevice, Handle, const VkAllocationCallbacks *),
                        const Info &info, Cleanup &owner, const char *action) const {
    Handle made = VK_NULL_HANDLE;
    MODEL_TRY(check(make(handle, &info, nullptr, &made), action));
    owner.add([destroy, device = handle, made] { destroy(device, made, nullptr); });
    return made;
  }

  /// Checks the limits. Like a host buffer, it has no memory until it is bound.
  Result<Resource> createResource(const Extents &extents, Cleanup &owner) const;
  Result<Resource> createHostBuffer(int64_t bytes, HostUse use, Cleanup &owner) const;
  /// With a budget, the memory counts against it while it lives.
  Result<std::shared_ptr<Memory>> allocate(uint32_t type, VkDeviceSize bytes,
                                           MemoryBudget *budget = nullptr) const;
  /// `owner` keeps the memory.
  Status bind(Resource &resource, const std::shared_ptr<Memory> &memory, VkDeviceSize offset,
              Cleanup &owner) const;
  /// Memory whose contents last for one submission. Every region and set of shapes shares it.
  Result<std::shared_ptr<Memory>> scratch(uint32_t type, VkDeviceSize bytes, MemoryBudget &budget);

  /// A command buffer that `record` has filled.
  Result<VkCommandBuffer> record(Cleanup &owner,
                                 const std::function<Status(VkCommandBuffer)> &record) const;
  /// Waits for the commands to finish.
  Status submit(VkCommandBuffer commands);

  /// Orders every later command after every earlier one. By default it discards what `images` held,
  /// and makes them usable by shaders. Buffers among them need nothing.
  void barrier(VkCommandBuffer commands, std::span<const Resource *const> images = {},
               VkImageLayout from = VK_IMAGE_LAYOUT_UNDEFINED,
               VkImageLayout to = VK_IMAGE_LAYOUT_GENERAL) const;
  /// Lets the host read what has been copied to it.
  void barrierToHost(VkCommandBuffer commands) const;
  /// Copies a whole resource from or to a host buffer, with its texels row after row.
  void copy(VkCommandBuffer commands, const Resource &resource, const Resource &staging,
            int64_t offset, bool toDevice) const;

  Driver driver;
  const Api &api = driver.api;
  const PhysicalDevice *physical = nullptr;
  VkDevice handle = VK_NULL_HANDLE;
  Limits limits;

private:
  Status lowerLimits(const Resources &resources);
  Status chooseMemory(Resource &resource, const VkMemoryRequirements &needs,
                      VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred) const;
  Result<Resource> createBuffer(const Extents &extents, VkBufferUsageFlags usage,
                                VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred,
                                Cleanup &owner) const;

  VkPhysicalDeviceMemoryProperties memories = {};
  VkQueue queue = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  Cleanup cleanup;
  std::array<std::weak_ptr<Memory>, VK_MAX_MEMORY_TYPES> scratches;
};

} // namespace model_mlir::vulkan

#endif
