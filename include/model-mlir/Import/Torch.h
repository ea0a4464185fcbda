#ifndef MODEL_MLIR_IMPORT_TORCH_H
#define MODEL_MLIR_IMPORT_TORCH_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::model {

/// Translates an archive of `torch.export` (.pt2), with a function for each of its programs. The
/// one that `torch.export.save` writes is named `main`. Weights borrow the mapped file. On failure
/// it emits an error that names the file, and gives null.
OwningOpRef<ModuleOp> importTorch(const std::string &path, MLIRContext *context);

/// The operators that the importer translates, as "aten.add". Each stands for all its overloads,
/// and for its in-place and copying forms.
std::vector<std::string> supportedTorchOps();

} // namespace mlir::model

#endif
