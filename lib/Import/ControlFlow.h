// Builds branches and loops, whose types follow from their bodies.

#ifndef MODEL_MLIR_LIB_IMPORT_CONTROLFLOW_H
#define MODEL_MLIR_LIB_IMPORT_CONTROLFLOW_H

#include "ImportBuilder.h"

namespace mlir::model {

/// Builds both branches of a model.if, or the one that a known condition takes.
SmallVector<Value> branch(ImportBuilder &b, Value condition,
                          function_ref<SmallVector<Value>(bool taken)> build);

/// Builds a model.loop. `body` takes the iteration's number and the carried values, and gives what
/// the region yields.
SmallVector<Value> repeat(ImportBuilder &b, Value trips, Value condition, ArrayRef<Value> carried,
                          function_ref<SmallVector<Value>(ValueRange)> body);

} // namespace mlir::model

#endif
