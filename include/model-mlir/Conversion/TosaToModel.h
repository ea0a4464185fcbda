// The way in for other compilers.

#ifndef MODEL_MLIR_CONVERSION_TOSATOMODEL_H
#define MODEL_MLIR_CONVERSION_TOSATOMODEL_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/Conversion/Passes.h.inc"

/// Adds the dialects that the tools read: ours, TOSA, and the common ones that hosts mix in.
void registerInputDialects(DialectRegistry &registry);

} // namespace mlir::model

#endif // MODEL_MLIR_CONVERSION_TOSATOMODEL_H
