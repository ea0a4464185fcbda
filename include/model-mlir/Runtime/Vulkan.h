// The Vulkan back end's devices and settings. A runtime that was built without it lacks these.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_H
#define MODEL_MLIR_RUNTIME_VULKAN_H

#include "model-mlir/Ops/VulkanStorage.h"

#include <vector>

namespace model_mlir::vulkan {

// The names of the back end's settings in InstanceOptions::delegateOptions.

/// A device's place in listDevices, or a part of its name.
constexpr const char *kDeviceOption = "vulkan-device";
/// With any value, turns on the validation layer. Its messages go to the standard error stream, and
/// fail the load or the run that caused them.
constexpr const char *kValidateOption = "vulkan-validate";
/// "X,Y,Z" and a number of bytes, as for the compiler. They can only lower the device's limits.
constexpr const char *kTextureLimitsOption = "vulkan-texture-limits";
constexpr const char *kBufferLimitOption = "vulkan-buffer-limit";
/// "NAME=N,..." with the names of DeviceInfo::tuning. It cannot turn on what the device lacks.
constexpr const char *kTuningOption = "vulkan-tuning";
/// A file in which to keep the compiled pipelines. createWithPackedCache sets it.
constexpr const char *kPipelineCacheOption = "vulkan-pipeline-cache";

struct DeviceInfo {
  std::string name;
  /// "discrete", "integrated", "virtual", "cpu" or "other".
  std::string_view kind;
  Limits limits;
  /// The tile sizes and features that are used on it, as a value of kTuningOption.
  std::string tuning;
};

/// The devices that can compute, best first. The first is the default. It is an error if there are
/// none.
Result<std::vector<DeviceInfo>> listDevices();

/// The place of the device that a value of kDeviceOption stands for.
Result<size_t> findDevice(std::span<const DeviceInfo> devices, std::string_view choice);

} // namespace model_mlir::vulkan

#endif
