#ifndef MODEL_MLIR_RUNTIME_VULKAN_PLAN_H
#define MODEL_MLIR_RUNTIME_VULKAN_PLAN_H

#include "Commands.h"
#include "Lowering.h"

namespace model_mlir::vulkan {

using Observer = std::function<void(const OperatorEvent &)>;

/// Runs a region. When the shapes change, it lowers the steps again, moves their tensors within the
/// same memory, and records the same command buffers again.
class Plan {
public:
  /// With an observer, each run reports the time of each dispatch.
  Plan(Region loaded, Device &device, Memory &memory, Pipelines &pipelines, Pool &parameters,
       const Observer *observer)
      : region(std::move(loaded)), device(device), observer(observer), workspace(memory),
        descriptors(device, pipelines, parameters),
        commands(device, memory, descriptors, observer) {}

  /// Does all that can fail before anything has changed.
  Status prepare(const Call &call);
  Status run(const Call &call);
  Status undo() { return commands.undo(); }

  const Region region;

private:
  Status build(const Call &call);
  /// Sets the extents of a value whose shape is known.
  Status size(int index);
  Status lowerStep(const Step &step, Resources &resources);
  void listCopies();
  Status checkIndices(const Step &step) const;
  Status report(int64_t start) const;

  Device &device;
  const Observer *observer;
  /// For each value. Only arguments and constants have data.
  std::vector<Tensor> tensors;
  /// What the schedule was made for, if it is whole: the arguments' shapes, and the elements of
  /// those that are read.
  std::optional<std::string> planned;
  std::string wanted;
  Schedule schedule;
  /// The values of Schedule::uploads, but for the places, which follow them.
  std::vector<int> uploaded;
  Workspace workspace;
  Descriptors descriptors;
  Commands commands;
};

} // namespace model_mlir::vulkan

#endif
