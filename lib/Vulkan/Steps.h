// The work of the passes that follow the partitioner.

#ifndef MODEL_MLIR_VULKAN_STEPS_H
#define MODEL_MLIR_VULKAN_STEPS_H

#include "Fit.h"

namespace mlir::model {

/// Fuses residuals, activations and clamps into the operators before them, in untagged regions.
void fuseVulkanRegions(func::FuncOp function);

/// Gives each value of the untagged regions a storage. An operator that can run in `preferred`
/// does.
LogicalResult tagVulkanRegions(func::FuncOp function, const vulkan::Limits &limits,
                               vulkan::StorageSet preferred);

} // namespace mlir::model

#endif
