#ifndef MODEL_MLIR_TRANSFORMS_FOLDSHAPES_H
#define MODEL_MLIR_TRANSFORMS_FOLDSHAPES_H

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

/// The work of --fold-shapes. Fails, with an error, on an operator that can never succeed.
LogicalResult foldShapes(FunctionOpInterface function, bool assumeNonEmpty = false);
/// Makes each compute_shape read the earliest values that have its dimensions, so that reading a
/// dimension is no use of an intermediate value.
void hoistShapeReads(FunctionOpInterface function);

} // namespace mlir::model

#endif
