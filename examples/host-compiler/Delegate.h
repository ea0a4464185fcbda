// The runtime's side of a back end for pointwise convolutions and products. It needs no LLVM, so an
// app can link it too.

#ifndef MODEL_MLIR_EXAMPLES_HOST_COMPILER_DELEGATE_H
#define MODEL_MLIR_EXAMPLES_HOST_COMPILER_DELEGATE_H

#include "model-mlir/Runtime/Delegate.h"

namespace acme {

/// What it takes. The compiler and the loader both ask this.
extern const model_mlir::SupportTable kSupport;
/// Runs a whole region.
extern const model_mlir::Kernel kDelegate;

} // namespace acme

#endif // MODEL_MLIR_EXAMPLES_HOST_COMPILER_DELEGATE_H
