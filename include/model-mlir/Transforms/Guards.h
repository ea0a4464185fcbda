#ifndef MODEL_MLIR_TRANSFORMS_GUARDS_H
#define MODEL_MLIR_TRANSFORMS_GUARDS_H

#include "model-mlir/Dialect/GraphBuilder.h"

namespace mlir::model {

/// Asserts of `arguments` what the function's `model.dims` and `model.assume` state, for where no
/// runtime will check a call.
void buildGuards(GraphBuilder &b, FunctionOpInterface function, ValueRange arguments);

} // namespace mlir::model

#endif
