#ifndef MODEL_MLIR_BACKENDS_BUILTIN_H
#define MODEL_MLIR_BACKENDS_BUILTIN_H

#include "model-mlir/Partition/Backend.h"

namespace mlir::model {

/// A new registry of the project's own back ends, to which a host may add its own.
BackendRegistry builtinBackends();
void registerBuiltinBackendPasses();

} // namespace mlir::model

#endif
