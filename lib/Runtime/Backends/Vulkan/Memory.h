// A device's memory, and the images and ranges of buffers in it.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_MEMORY_H
#define MODEL_MLIR_RUNTIME_VULKAN_MEMORY_H

#include "Device.h"

namespace model_mlir::vulkan {

/// The strictest alignment that a device may ask of a descriptor's offset.
constexpr int64_t kBindingAlignment = 256;

enum class Use : uint8_t { Buffers, Images, Staging, Parameters };
constexpr size_t kNumUses = 4;

/// One allocation. Unless it is for images, one buffer covers it.
struct Block {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkBuffer buffer = VK_NULL_HANDLE;
  int64_t size = 0;
  /// Null unless it is for the host to use.
  std::byte *mapped = nullptr;
  Cleanup cleanup;
};

/// An image, or a range of a buffer.
struct Resource {
  /// Of what it holds now. An image may be larger.
  Extents extents;
  VkImage image = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
  VkBuffer buffer = VK_NULL_HANDLE;
  int64_t offset = 0;
  std::byte *mapped = nullptr;
  /// The room that it needs.
  int64_t bytes = 0, alignment = kBindingAlignment;

  static Resource range(const Extents &extents) {
    return {.extents = extents, .bytes = extents.bytes()};
  }
};

class Memory {
public:
  explicit Memory(Device &device) : device(device) {}

  int64_t largestBlock() const { return device.physical->features.largestAllocation; }
  /// With a budget, the block counts against it while it lives.
  Result<std::shared_ptr<Block>> allocate(Use use, int64_t bytes, MemoryBudget *budget = nullptr);
  /// Memory whose contents last for one run of one region. All regions share it.
  Result<std::shared_ptr<Block>> scratch(Use use, size_t index, int64_t bytes,
                                         MemoryBudget &budget);
  /// A size for a block that replaces a smaller one, so that growing is rare.
  int64_t grown(const Block *last, int64_t bytes, const MemoryBudget &budget) const;

  /// It has no memory until it is bound.
  Result<Resource> createImage(const Extents &extents, Cleanup &owner);
  /// `owner` keeps an image's view.
  Status bind(Resource &resource, const Block &block, int64_t offset, Cleanup &owner);

  /// Copies between resources and host buffers that have their texels row after row, after all
  /// earlier commands. Shaders, or the host, can then read what was copied.
  struct Copy {
    const Resource *resource, *staging;
  };
  void copy(VkCommandBuffer commands, std::span<const Copy> copies, bool toDevice) const;

private:
  Status allocateFrom(Block &block, Use use, const VkMemoryRequirements &needs);

  Device &device;
  /// The specification makes these the same for all our images.
  uint32_t imageTypes = 0;
  uint32_t allocations = 0;
  std::array<std::vector<std::weak_ptr<Block>>, kNumUses> scratches;
};

/// Hands out memory that lives as long as it does, from few allocations.
class Pool {
public:
  Pool(Memory &memory, Use use) : memory(memory), use(use) {}

  Status place(Resource &resource, Cleanup &owner);

private:
  Memory &memory;
  const Use use;
  /// The last one has room left.
  std::vector<std::shared_ptr<Block>> blocks;
  int64_t used = 0, total = 0;
};

} // namespace model_mlir::vulkan

#endif
