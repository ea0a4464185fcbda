// Runs operators on constants, with the runtime's kernels.

#ifndef MODEL_MLIR_TRANSFORMS_FOLDCONSTANTS_H
#define MODEL_MLIR_TRANSFORMS_FOLDCONSTANTS_H

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

/// Runs an operator on these operands, in the table's order. Fails if one is no constant, if that
/// is an error, or if the results exceed `byteLimit`.
std::optional<SmallVector<ElementsAttr>>
evaluateOnConstants(Operation *op, ArrayRef<Value> operands, size_t byteLimit);
/// The work of --fold-constants. Gives true if anything was folded.
bool foldConstants(Operation *root);

} // namespace mlir::model

#endif
