#ifndef MODEL_MLIR_RUNTIME_VULKAN_PLAN_H
#define MODEL_MLIR_RUNTIME_VULKAN_PLAN_H

#include "Lowering.h"
#include "Pipelines.h"

#include <deque>

namespace model_mlir::vulkan {

/// A region's images, buffers and recorded commands for one set of shapes.
class Plan {
public:
  Plan(const Region &region, Device &device) : region(region), device(device) {}

  /// With `timed`, each run notes when each step ends.
  Status build(const Call &call, Pipelines &pipelines, bool timed);
  Status run(const Call &call);
  /// The nanoseconds from the end of the last run's uploads to the end of each step.
  Result<std::vector<int64_t>> readTimes() const;

private:
  /// A resource, and the steps from its birth to its last use. Uploads are step -1.
  struct Lifetime {
    Resource *resource;
    int first, last;
    VkDeviceSize offset = 0;
  };

  Status lowerSteps(const Call &call);
  Status createResource(int value, int birth);
  Status createStaging();
  Status placeResources(MemoryBudget &budget);
  Status writeParameters();
  Status recordAll(VkCommandBuffer into, Pipelines &pipelines);
  Status recordDispatch(VkCommandBuffer into, size_t index, Pipelines &pipelines);
  Status checkIndices(const Step &step) const;
  const Resource &resourceOf(int value) const;
  bool isOnDevice(int value) const {
    return region.values[value].encoding.storage != Storage::Host;
  }

  const Region &region;
  Device &device;
  /// For each value. Only arguments and constants have data.
  std::vector<Tensor> tensors;
  /// For each value, and then for each temporary.
  std::deque<Resource> resources;
  std::vector<Lifetime> lifetimes;
  std::vector<int> lastUses;

  std::vector<Dispatch> dispatches;
  /// Where each step's dispatches end.
  std::vector<size_t> ends;
  /// Holds each dispatch's parameters and table.
  Resource parameters;
  std::vector<int64_t> parameterOffsets;
  /// Holds each argument and then each result.
  Resource staging;
  std::vector<int64_t> stagingOffsets;

  VkDescriptorPool descriptors = VK_NULL_HANDLE;
  VkQueryPool timestamps = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
