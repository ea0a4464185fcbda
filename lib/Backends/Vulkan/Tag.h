#ifndef MODEL_MLIR_LIB_BACKENDS_VULKAN_TAG_H
#define MODEL_MLIR_LIB_BACKENDS_VULKAN_TAG_H

#include "Fit.h"

namespace mlir::model {

/// Gives each value of the untagged regions a storage. An operator that can run in `preferred`
/// does.
LogicalResult tagVulkanRegions(FunctionOpInterface function, const vulkan::Limits &limits,
                               vulkan::StorageSet preferred);

} // namespace mlir::model

#endif
