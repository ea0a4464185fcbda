#ifndef MODEL_MLIR_LIB_BACKENDS_VULKAN_TAG_H
#define MODEL_MLIR_LIB_BACKENDS_VULKAN_TAG_H

#include "Fit.h"

namespace mlir::model {

/// Gives each value of the untagged regions a storage. An operator that can run in `preferred`
/// does.
LogicalResult tagVulkanRegions(FunctionOpInterface function, const vulkan::Limits &limits,
                               vulkan::StorageSet preferred);

/// The work of --fuse-vulkan.
void fuseVulkanRegions(FunctionOpInterface function);

/// Null for a value with no storage.
VulkanAttr storageOf(Value value);
/// Sets these flags of its encoding, and keeps the others.
void mark(Value value, bool half, bool fused);

} // namespace mlir::model

#endif
