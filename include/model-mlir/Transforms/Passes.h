#ifndef MODEL_MLIR_TRANSFORMS_PASSES_H
#define MODEL_MLIR_TRANSFORMS_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::model {

#define GEN_PASS_DECL
#include "model-mlir/Transforms/Passes.h.inc"
#define GEN_PASS_REGISTRATION
#include "model-mlir/Transforms/Passes.h.inc"

} // namespace mlir::model

#endif
