// Writes programs for ExecuTorch's runtime.

#ifndef MODEL_MLIR_PTE_EMIT_H
#define MODEL_MLIR_PTE_EMIT_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::model {

/// Writes a module that the passes of addPtePasses have legalised. If ExecuTorch could not run it,
/// nothing is written and one error lists all the reasons.
LogicalResult emitPte(ModuleOp module, function_ref<void(Bytes)> write);

/// The kernels that the module's .pte calls, sorted, as `EXECUTORCH_SELECT_OPS_LIST` names them.
std::vector<std::string> pteKernels(ModuleOp module);

/// The name of the operator that a call to one of ExecuTorch's kernels was lowered from. Any other
/// operation gives its own.
StringRef nameBeforeLowering(Operation *op);

} // namespace mlir::model

#endif
