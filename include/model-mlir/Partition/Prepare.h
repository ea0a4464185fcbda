// The passes that come before a partition. The pipeline runs them once for all its back ends, and a
// partition pass that is used alone runs them itself.

#ifndef MODEL_MLIR_PARTITION_PREPARE_H
#define MODEL_MLIR_PARTITION_PREPARE_H

#include "mlir/Pass/PassManager.h"

namespace mlir::model {

/// Folds shapes, and recomposes and fuses what every back end wants whole. With `keepWeights`,
/// weights of 16 bits stay so; with `inPlace`, operators name a state in place of its snapshot.
void addRecomposingPasses(OpPassManager &passes, bool keepWeights, bool inPlace = true);
/// Folds what a change of layout left on the weights, and fuses epilogues: with `native`, also
/// those that only the native kernels take.
void addEpiloguePasses(OpPassManager &passes, bool native);
/// What the native back end alone gains from.
void addNativePasses(OpPassManager &passes);

} // namespace mlir::model

#endif
