// A program's inputs as a function's arguments, with the symbols, the bounds and the conditions
// under which the graph was traced.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_SIGNATURE_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_SIGNATURE_H

#include "Archive.h"
#include "ImportBuilder.h"

namespace mlir::model::torch {

/// The inputs that the caller gives: neither weights nor constants.
SmallVector<const Argument *> userInputs(const ExportedProgram &program);

/// A function with an empty body, where the builder is left.
func::FuncOp declareFunction(OpBuilder &builder, StringRef name, const ExportedProgram &program);

/// Has the runtime check the derived sizes, the bounds of integers and the guards. Fails on a guard
/// that it cannot check.
void requireGuards(ImportBuilder &b, func::FuncOp function, const ExportedProgram &program);

/// Records a tensor's order in memory on an argument or a result, if that is channels-last.
void noteLayout(const TensorMeta &meta, NamedAttrList &attributes, MLIRContext *context);

} // namespace mlir::model::torch

#endif
