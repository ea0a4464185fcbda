// Moves tensors between the host's dense order and the device's texels.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_TRANSFER_H
#define MODEL_MLIR_RUNTIME_VULKAN_TRANSFER_H

#include "Device.h"

namespace model_mlir::vulkan {

/// Indices become i32, which is exact for any that is in range, and all else becomes f32.
void pack(const Tensor &tensor, const Extents &extents, std::byte *texels);
void unpack(const std::byte *texels, const Extents &extents, const Tensor &tensor);

/// The constants on a device. Each is packed and uploaded once for each way in which it is stored,
/// whichever regions and methods use it.
class Constants {
public:
  explicit Constants(Device &device) : device(device) {}

  /// `weight` matters only to the packed storages.
  Result<const Resource *> get(const Tensor &tensor, Storage storage, const PackedWeight &weight,
                               const PackedWeights &source);
  /// Finishes the uploads that `get` has begun.
  Status flush();

private:
  using Key = std::tuple<const void *, DType, std::vector<int64_t>, Storage, PackedWeight>;

  /// Uploads that wait in one staging buffer, to go in one submission.
  struct Batch {
    Cleanup cleanup;
    Resource staging;
    int64_t used = 0;
    std::vector<const Resource *> targets;
  };
  struct Chunk {
    std::shared_ptr<Memory> memory;
    VkDeviceSize used = 0;
  };

  Status place(Resource &resource);
  Result<std::byte *> stage(const Resource &resource);

  Device &device;
  std::map<Key, Resource> resources;
  std::array<Chunk, VK_MAX_MEMORY_TYPES> chunks;
  Cleanup cleanup;
  std::optional<Batch> batch;
};

} // namespace model_mlir::vulkan

#endif
