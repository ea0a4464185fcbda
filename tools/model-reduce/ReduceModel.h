#ifndef MODEL_MLIR_TOOLS_MODEL_REDUCE_REDUCEMODEL_H
#define MODEL_MLIR_TOOLS_MODEL_REDUCE_REDUCEMODEL_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/Reduce/Passes.h.inc"

} // namespace mlir::model

#endif
