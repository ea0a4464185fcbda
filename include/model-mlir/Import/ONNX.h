#ifndef MODEL_MLIR_IMPORT_ONNX_H
#define MODEL_MLIR_IMPORT_ONNX_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::model {

struct OnnxImportOptions {
  /// Operators, as "domain.Name", whose kernels the application will register.
  std::vector<std::string> customOps;
  /// As --specialize-dims takes them. They settle the ranks that depend on a size.
  std::vector<std::string> dims = {};
};

/// Translates an ONNX file into a function `main`. Weights borrow the mapped file and its external
/// data. On failure it emits an error that names the file, and gives null.
OwningOpRef<ModuleOp> importOnnx(const std::string &path, MLIRContext *context,
                                 const OnnxImportOptions &options = {});

/// The operators that the importer translates; those outside the default domain as "domain.Name".
std::vector<std::string> supportedOnnxOps();

} // namespace mlir::model

#endif
