// The limits that both importers share. docs/limits.md lists them all.

#ifndef MODEL_MLIR_LIB_IMPORT_LIMITS_H
#define MODEL_MLIR_LIB_IMPORT_LIMITS_H

#include "ImportError.h"

namespace mlir::model {

inline void checkNodeCount(size_t count) {
  constexpr size_t kMaxNodes = 1'000'000;
  if (count > kMaxNodes)
    fail("the model has more than ", kMaxNodes, " nodes");
}

} // namespace mlir::model

#endif // MODEL_MLIR_LIB_IMPORT_LIMITS_H
