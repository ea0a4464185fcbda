// A program's inputs as a function's arguments, with the symbols, the bounds and the conditions
// under which the graph was traced.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_SIGNATURE_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_SIGNATURE_H

#include "Archive.h"
#include "model-mlir/Analysis/ShapeAnalysis.h"

namespace mlir::model::torch {

/// The inputs that the caller gives: neither weights nor constants.
SmallVector<const Argument *> userInputs(const ExportedProgram &program);

/// A function with an empty body, where the builder is left.
func::FuncOp declareFunction(OpBuilder &builder, StringRef name, const ExportedProgram &program);

/// Has the runtime check the derived sizes and the guards. Gives the guards that it cannot check.
std::vector<Text> requireGuards(func::FuncOp function, ShapeAnalysis &analysis,
                                const ExportedProgram &program);

/// Has the runtime check a condition on each call, if it is one on the arguments' sizes alone.
void require(func::FuncOp function, ShapeAnalysis &analysis, Dim condition);

} // namespace mlir::model::torch

#endif
