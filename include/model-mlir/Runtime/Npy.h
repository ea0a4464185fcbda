// NumPy's .npy files.

#ifndef MODEL_MLIR_RUNTIME_NPY_H
#define MODEL_MLIR_RUNTIME_NPY_H

#include "model-mlir/Runtime/Tensor.h"
#include "model-mlir/Support/Files.h"

namespace model_mlir {

/// Takes either byte order, and C or Fortran order.
Result<OwnedTensor> parseNpy(Bytes file);
/// Errors name the file.
Result<OwnedTensor> readNpy(const std::string &path);
/// NumPy has no bf16, so that is written as f32.
void writeNpy(const Tensor &tensor, AtomicFile &file);

} // namespace model_mlir

#endif
