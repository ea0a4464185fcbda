// How a function says that a tensor stands for complex numbers.

#ifndef MODEL_MLIR_DIALECT_COMPLEXPORTS_H
#define MODEL_MLIR_DIALECT_COMPLEXPORTS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::model {

/// On an argument or a result: its last axis holds the real and the imaginary part.
constexpr llvm::StringLiteral kComplexAttr = "model.complex";

} // namespace mlir::model

#endif
