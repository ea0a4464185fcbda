#ifndef MODEL_MLIR_PTE_PASSES_H
#define MODEL_MLIR_PTE_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::model {

struct PteOptions {
  bool xnnpack = true;
  bool dynamicLinear = false;
  bool sharedOnly = false;
};

Status addPtePasses(OpPassManager &passes, const PteOptions &options);
void registerPtePasses();

} // namespace mlir::model

#endif
