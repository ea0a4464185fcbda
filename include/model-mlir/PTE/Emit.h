#ifndef MODEL_MLIR_PTE_EMIT_H
#define MODEL_MLIR_PTE_EMIT_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::model {

LogicalResult emitPte(ModuleOp module, function_ref<void(Bytes)> write);
std::vector<std::string> pteKernels(ModuleOp module);

} // namespace mlir::model

#endif
