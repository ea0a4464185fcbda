// A back end that runs a whole region of sums and products in one loop over the elements. It needs
// no LLVM, so an app can link it too.

#ifndef MODEL_MLIR_EXAMPLES_HOST_COMPILER_BACKEND_H
#define MODEL_MLIR_EXAMPLES_HOST_COMPILER_BACKEND_H

#include "model-mlir/Runtime/Delegate.h"

namespace acme {

/// For the compiler.
extern const model_mlir::SupportTable kSupport;
/// For the runtime.
extern const model_mlir::Kernel kDelegate;

} // namespace acme

#endif // MODEL_MLIR_EXAMPLES_HOST_COMPILER_BACKEND_H
