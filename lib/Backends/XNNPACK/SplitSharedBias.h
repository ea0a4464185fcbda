#ifndef MODEL_MLIR_LIB_BACKENDS_XNNPACK_SPLITSHAREDBIAS_H
#define MODEL_MLIR_LIB_BACKENDS_XNNPACK_SPLITSHAREDBIAS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::model {

/// The work of --split-shared-bias, on the layers that `include` accepts.
void splitSharedBiases(ModuleOp module, function_ref<bool(Operation *)> include);

} // namespace mlir::model

#endif
