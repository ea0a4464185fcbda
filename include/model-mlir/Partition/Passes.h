// The passes that look a back end up by its name.

#ifndef MODEL_MLIR_PARTITION_PASSES_H
#define MODEL_MLIR_PARTITION_PASSES_H

#include "model-mlir/Partition/Backend.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::model {

#define GEN_PASS_DECL
#include "model-mlir/Partition/Passes.h.inc"

std::unique_ptr<Pass> createFuseActivations(BackendRegistry backends,
                                            const FuseActivationsOptions &options = {});
std::unique_ptr<Pass> createPartitionBackend(BackendRegistry backends,
                                             const PartitionBackendOptions &options = {});
void registerPartitionPasses(const BackendRegistry &backends);

} // namespace mlir::model

#endif
