// The passes that legalise the IR for ExecuTorch's runtime.

#ifndef MODEL_MLIR_PTE_PASSES_H
#define MODEL_MLIR_PTE_PASSES_H

#include "model-mlir/Partition/CompileOptions.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/PTE/Passes.h.inc"

/// The passes from a model with its dimensions specialised to `emitPte`. They never fail on an
/// operator that ExecuTorch lacks, but leave it with the reason in `pte.refusal`.
Status addPtePasses(OpPassManager &passes, const CompileOptions &options);

} // namespace mlir::model

#endif
