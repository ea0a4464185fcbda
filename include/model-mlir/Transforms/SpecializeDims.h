#ifndef MODEL_MLIR_TRANSFORMS_SPECIALIZEDIMS_H
#define MODEL_MLIR_TRANSFORMS_SPECIALIZEDIMS_H

#include "model-mlir/Dialect/Analysis/SymbolicAlgebra.h"

#include "llvm/ADT/StringRef.h"

namespace mlir::model {

/// Reads the N or the MIN:MAX that follows a dimension's name.
std::optional<model_mlir::Interval> parseRange(llvm::StringRef text);

} // namespace mlir::model

#endif
