// What a region's dispatches are bound to: their pipelines, resources and parameters.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_DESCRIPTORS_H
#define MODEL_MLIR_RUNTIME_VULKAN_DESCRIPTORS_H

#include "Pipelines.h"
#include "Workspace.h"

namespace model_mlir::vulkan {

class Descriptors {
public:
  /// `room` is for Use::Parameters.
  Descriptors(Device &device, Pipelines &pipelines, Pool &room)
      : device(device), pipelines(pipelines), room(room) {}

  /// A dispatch's values are indices into `slots`.
  Status write(std::span<const Dispatch> dispatches, std::span<const Slot> slots,
               ThreadPool &threads);
  /// Records a range of one dispatch's work groups.
  void launch(VkCommandBuffer into, size_t dispatch, const Scalars &scalars, int64_t groups) const;

private:
  struct Binding {
    const Pipeline *pipeline = nullptr;
    VkDescriptorSetLayout layout = VK_NULL_HANDLE;
    VkDescriptorSet set = VK_NULL_HANDLE;
  };

  std::vector<VkDescriptorType> typesOf(const Dispatch &dispatch,
                                        std::span<const Slot> slots) const;
  Status allocateSets();
  Result<VkBufferView> viewOf(const Resource &range);
  /// Its parameters and its table start at `offset`.
  Status writeSet(const Dispatch &dispatch, VkDescriptorSet set, std::span<const Slot> slots,
                  int64_t offset);

  Device &device;
  Pipelines &pipelines;
  Pool &room;
  Resource parameters;
  std::vector<Binding> bindings;
  Cleanup sets, views;
};

} // namespace model_mlir::vulkan

#endif
