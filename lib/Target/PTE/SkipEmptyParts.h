#ifndef MODEL_MLIR_LIB_TARGET_PTE_SKIPEMPTYPARTS_H
#define MODEL_MLIR_LIB_TARGET_PTE_SKIPEMPTYPARTS_H

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model::pte {

/// A mixture of experts joins the results of layers that share out some rows by their data. Most
/// may get none, which XNNPACK cannot take, and any may get all, which a memory plan must allow
/// for. This runs each only if it has rows, and appends its result at once.
void skipEmptyParts(func::FuncOp function);

} // namespace mlir::model::pte

#endif
