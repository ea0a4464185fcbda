// Keeps a driver's compiled pipelines between processes.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_PIPELINEFILE_H
#define MODEL_MLIR_RUNTIME_VULKAN_PIPELINEFILE_H

#include "Device.h"

namespace model_mlir::vulkan {

/// A file that is damaged, or is another driver's, is replaced. Any other kind of file is left
/// alone. A cache only saves time, so nothing fails for want of one.
class PipelineFile {
public:
  explicit PipelineFile(Device &device) : device(device) {}

  /// The path may be empty.
  Status open(std::string_view where);
  /// Writes it if the driver has more to keep than the file holds.
  void save();

  VkPipelineCache cache = VK_NULL_HANDLE;

private:
  std::string headerFor(std::string_view data) const;

  Device &device;
  std::string path;
  size_t savedBytes = 0;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
