#ifndef MODEL_MLIR_PTE_METHODS_H
#define MODEL_MLIR_PTE_METHODS_H

#include "model-mlir/PTE/Passes.h"

namespace mlir::model::pte {

/// The functions that the passes lower. The translator refuses any other that is public.
inline SmallVector<func::FuncOp> singleBlockFunctions(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return function.getBody().hasOneBlock();
  });
}

} // namespace mlir::model::pte

#endif
