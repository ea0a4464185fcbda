#ifndef MODEL_MLIR_RUNTIME_VULKAN_CONSTANTS_H
#define MODEL_MLIR_RUNTIME_VULKAN_CONSTANTS_H

#include "Memory.h"
#include "Transfer.h"

namespace model_mlir::vulkan {

/// The constants on a device. Each is packed and uploaded once for each way in which it is stored,
/// whichever regions and methods use it.
class Constants {
public:
  Constants(Device &device, Memory &memory, Resources &resources)
      : device(device), memory(memory), resources(resources) {}

  /// But for its values, `weight` matters only to the packed storages.
  Result<const Resource *> get(Weight weight, Storage storage);
  /// Gives memory that lasts as long as the constants do.
  Result<Resource> create(const Extents &extents);
  /// Where to write what a resource is to hold, before the next call.
  Result<std::byte *> stage(const Resource &resource);
  /// Finishes the uploads that have been staged.
  Status flush();
  /// Frees the memory that uploads go through.
  void rest() { staging.reset(); }

private:
  using Key =
      std::tuple<std::array<const void *, 3>, DType, std::vector<int64_t>, Storage, PackedWeight>;

  Device &device;
  Memory &memory;
  Resources &resources;
  Pool buffers{memory, Use::Buffers}, images{memory, Use::Images};
  std::map<Key, Resource> uploaded;
  Cleanup cleanup;

  std::shared_ptr<Block> staging;
  /// Each target, and its range of the staging block.
  std::vector<std::pair<Resource, Resource>> waiting;
  int64_t staged = 0;
};

} // namespace model_mlir::vulkan

#endif
