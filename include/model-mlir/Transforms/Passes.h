// The passes that serve every back end.

#ifndef MODEL_MLIR_TRANSFORMS_PASSES_H
#define MODEL_MLIR_TRANSFORMS_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/Transforms/Passes.h.inc"

} // namespace mlir::model

#endif
