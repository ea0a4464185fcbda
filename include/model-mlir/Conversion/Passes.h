// The ways in for other compilers.

#ifndef MODEL_MLIR_CONVERSION_PASSES_H
#define MODEL_MLIR_CONVERSION_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/Conversion/Passes.h.inc"

/// Adds the dialects that the tools read: ours, and those that hosts mix with it.
void registerInputDialects(DialectRegistry &registry);

} // namespace mlir::model

#endif // MODEL_MLIR_CONVERSION_PASSES_H
