// What a device offers beyond Vulkan 1.0, of all that some shader can use.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_FEATURES_H
#define MODEL_MLIR_RUNTIME_VULKAN_FEATURES_H

#include "model-mlir/Support/Status.h"

#include <vector>
#include <vulkan/vulkan_core.h>

namespace model_mlir::vulkan {

struct Api;

struct Features {
  /// `version` is the lower of the device's and the instance's.
  Status read(const Api &api, VkPhysicalDevice device, uint32_t version);
  /// Creates a device with all of them turned on.
  VkResult createDevice(const Api &api, VkPhysicalDevice device, VkDeviceCreateInfo info,
                        VkDevice &created) const;

  /// A shader can ask that NaN and infinities be kept.
  bool preservesSpecials = false;
  /// Arithmetic across a subgroup.
  bool subgroups = false;
  /// Dot products of packed bytes, and whether they are quicker than spelling them out.
  bool dots = false, fastDots = false;
  /// Of square cooperative matrices with f16 operands and f32 sums, or 0; and of their subgroups.
  int matrixSide = 0, subgroupSize = 0;
  /// The default is the least that Vulkan allows.
  int64_t largestAllocation = int64_t(1) << 30;
  /// A VkDriverId, or 0.
  int driver = 0;
  std::vector<const char *> extensions;
};

} // namespace model_mlir::vulkan

#endif
