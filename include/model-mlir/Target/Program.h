#ifndef MODEL_MLIR_TARGET_PROGRAM_H
#define MODEL_MLIR_TARGET_PROGRAM_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::model {

/// Writes a module as a .mprog file, with a method for each public function. It writes what it is
/// given, or nothing but one error that lists all that the runtime could not run.
LogicalResult emitProgram(ModuleOp module, function_ref<void(Bytes)> write);

} // namespace mlir::model

#endif
