// The XNNPACK back end, and its passes.

#ifndef MODEL_MLIR_BACKENDS_XNNPACK_PASSES_H
#define MODEL_MLIR_BACKENDS_XNNPACK_PASSES_H

#include "model-mlir/Partition/Backend.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/Backends/XNNPACK/Passes.h.inc"

std::shared_ptr<Backend> createXnnpackBackend();

} // namespace mlir::model

#endif
