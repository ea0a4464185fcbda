// What the choice of shaders, tiles and teams depends on.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_TUNING_H
#define MODEL_MLIR_RUNTIME_VULKAN_TUNING_H

#include "model-mlir/Support/Status.h"

namespace model_mlir::vulkan {

struct PhysicalDevice;

/// docs/vulkan.md describes the members that an option can set.
struct Tuning {
  /// The row of the table for this kind of device.
  static Tuning of(const PhysicalDevice &device);
  /// Takes a value of kTuningOption.
  Status set(std::string_view text, const PhysicalDevice &device);
  std::string text() const;

  int invocations, groups;
  int largeRows, largeColumns, smallRows, smallColumns, depth, narrowDepth;
  int leastInputs, mostParts, partInputs;
  int fewRows, rowTeam, queries, depthwisePixels;
  int submitWork, spin;
  int subgroups = 1, dots = 0, matrices = 0;

  // The rest are facts of the device.

  /// The most iterations of all its loops that one invocation may run.
  int64_t iterations = INT64_MAX;
  int64_t sharedBytes = 0, bufferBytes = 0;
  int matrixSide = 0, subgroupSize = 0;
  /// It can bind fewer storage buffers than some shaders have.
  bool hasFewBuffers = false;

private:
  void holdTo(const PhysicalDevice &device);
};

} // namespace model_mlir::vulkan

#endif
