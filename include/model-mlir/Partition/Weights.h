// Which layers share a weight, and which weights stay unpacked.

#ifndef MODEL_MLIR_PARTITION_WEIGHTS_H
#define MODEL_MLIR_PARTITION_WEIGHTS_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::model {

/// The linears and convolutions that use each constant weight.
llvm::MapVector<Attribute, SmallVector<LayerOpInterface>> usersByWeight(ModuleOp module);
/// The linears that the options `dynamic-linear` and `shared-only` select.
DenseSet<Operation *> findDynamicLinears(ModuleOp module, bool dynamicLinear, bool sharedOnly);

} // namespace mlir::model

#endif
