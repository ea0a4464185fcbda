// The passes that legalise the IR for ExecuTorch's runtime.

#ifndef MODEL_MLIR_PTE_PASSES_H
#define MODEL_MLIR_PTE_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::model {

struct PteOptions {
  /// Delegates what ExecuTorch's XNNPACK back end takes.
  bool xnnpack = true;
  /// As in CompileOptions.
  bool dynamicLinear = false;
  bool sharedOnly = false;
};

/// The passes never fail on an operator that ExecuTorch lacks. They leave it with the reason in
/// `pte.refusal`, so that emitPte can list all of them at once.
Status addPtePasses(OpPassManager &passes, const PteOptions &options);
void registerPtePasses();

} // namespace mlir::model

#endif
