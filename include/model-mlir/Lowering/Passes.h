// The ways out for other compilers.

#ifndef MODEL_MLIR_LOWERING_PASSES_H
#define MODEL_MLIR_LOWERING_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/Lowering/Passes.h.inc"

} // namespace mlir::model

#endif
