// Builds what one TOSA operator stands for.

#ifndef MODEL_MLIR_LIB_IMPORT_TOSA_TOSABUILDER_H
#define MODEL_MLIR_LIB_IMPORT_TOSA_TOSABUILDER_H

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

/// The replacement of each result. After a failure, what was built must be erased.
FailureOr<SmallVector<Value>> buildForTosa(OpBuilder &builder, Operation *source);

} // namespace mlir::model

#endif
