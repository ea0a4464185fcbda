#ifndef MODEL_MLIR_PARTITION_EPILOGUES_H
#define MODEL_MLIR_PARTITION_EPILOGUES_H

#include "model-mlir/Partition/Backend.h"

namespace mlir::model {

/// The work of --fuse-activations. Without a table, only clamps are fused.
void fuseEpilogues(FunctionOpInterface function, const SupportTable *support, Epilogues takes);

} // namespace mlir::model

#endif
