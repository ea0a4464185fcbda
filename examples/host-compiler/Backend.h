// The compiler's side of the back end.

#ifndef MODEL_MLIR_EXAMPLES_HOST_COMPILER_BACKEND_H
#define MODEL_MLIR_EXAMPLES_HOST_COMPILER_BACKEND_H

#include "model-mlir/Partition/Backend.h"

namespace acme {

std::shared_ptr<mlir::model::Backend> createBackend();

} // namespace acme

#endif // MODEL_MLIR_EXAMPLES_HOST_COMPILER_BACKEND_H
