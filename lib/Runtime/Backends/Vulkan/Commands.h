// A region's recorded commands, cut into submits that are each short.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_COMMANDS_H
#define MODEL_MLIR_RUNTIME_VULKAN_COMMANDS_H

#include "Descriptors.h"
#include "Region.h"

namespace model_mlir::vulkan {

/// All that is recorded for one set of shapes.
struct Schedule {
  /// For each value, and then for each temporary and each range of staging memory.
  std::vector<Slot> slots;
  std::vector<Dispatch> dispatches;
  /// Where each step's dispatches end.
  std::vector<size_t> ends;
  std::vector<Memory::Copy> uploads, downloads;
};

class Commands {
public:
  Commands(Device &device, Memory &memory, const Descriptors &descriptors, bool isTimed)
      : device(device), memory(memory), descriptors(descriptors),
        isTimed(isTimed && device.physical->timestampBits) {}

  Status record(const Region &region, const Schedule &schedule);
  Status run(const std::atomic<bool> &cancelled) {
    return device.submit({submits.data(), used}, done, &cancelled);
  }
  /// Puts back what the last run has changed in the states.
  Status undo();

  struct Time {
    size_t step, dispatch;
    /// In nanoseconds from the end of the uploads.
    int64_t start, end;
  };
  /// Of the last run.
  Result<std::vector<Time>> readTimes() const;

private:
  /// A range of a dispatch that changes a state.
  struct Change {
    size_t dispatch, submit;
    Scalars undoing;
    int64_t groups;
  };

  VkCommandBuffer current() const { return submits[used - 1]; }
  Status beginSubmit();
  Status prepareTimestamps(size_t count);
  void noteTime();
  Status recordDispatch(const Dispatch &dispatch, size_t index);

  Device &device;
  Memory &memory;
  const Descriptors &descriptors;
  const bool isTimed;
  VkCommandPool pool = VK_NULL_HANDLE;
  std::vector<VkCommandBuffer> submits;
  /// Those that are recorded, and those that the last run has finished.
  size_t used = 0, done = 0;
  /// What the current submit holds so far.
  int64_t work = 0;
  std::vector<Change> changes;

  VkQueryPool timestamps = VK_NULL_HANDLE;
  size_t mostTimestamps = 0;
  std::vector<Time> timed;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
