#ifndef MODEL_MLIR_TRANSFORMS_FUSESEPARABLE_H
#define MODEL_MLIR_TRANSFORMS_FUSESEPARABLE_H

#include "mlir/Pass/Pass.h"

namespace mlir::model {

/// Joins a depthwise convolution and its pointwise neighbours into `model.separable_conv`, where
/// the tensors between them would not stay in the cache.
std::unique_ptr<Pass> createFuseSeparable();

} // namespace mlir::model

#endif
