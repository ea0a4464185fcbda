#ifndef MODEL_MLIR_DIALECT_DEFAULTINPUTS_H
#define MODEL_MLIR_DIALECT_DEFAULTINPUTS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::model {

/// On an argument: the elements that it has in a call that leaves it out.
constexpr llvm::StringLiteral kDefaultAttr = "model.default";

} // namespace mlir::model

#endif
