#ifndef MODEL_MLIR_IMPORT_IMPORTERROR_H
#define MODEL_MLIR_IMPORT_IMPORTERROR_H

#include "model-mlir/Support/Status.h"

namespace mlir::model {

/// Unwinds an importer to its entry point, where it becomes a diagnostic. It never leaves the
/// library. MLIR is built without exceptions, so no callback that MLIR calls may throw it.
struct ImportError {
  std::string message;
};

template <typename... Parts> [[noreturn]] void fail(const Parts &...parts) {
  throw ImportError{model_mlir::join({model_mlir::Piece(parts)...})};
}

} // namespace mlir::model

#endif
