// What the C interface's handles hold, and the helpers that its parts share.

#ifndef MODEL_MLIR_RUNTIME_CAPI_HANDLES_H
#define MODEL_MLIR_RUNTIME_CAPI_HANDLES_H

#include "model-mlir-c/Runtime.h"
#include "model-mlir/Runtime/Instance.h"

struct ModelError {
  std::string message;
};

struct ModelProgram {
  std::shared_ptr<const model_mlir::Program> program;
};

struct ModelOptions {
  model_mlir::InstanceOptions instance;
  std::string packedCache;
};

namespace model_mlir::capi {

template <typename Body> ModelError *guarded(Body body) {
  const Status status = body();
  return status.ok() ? nullptr : new ModelError{std::string(status.message())};
}

inline Status checkIndex(const char *what, size_t index, size_t count) {
  return index < count ? Status() : makeError("there is no ", what, " number ", index);
}

inline ModelTensor toC(const Tensor &tensor) {
  ModelTensor result{ModelType(tensor.type), tensor.rank(), {}, tensor.data};
  std::ranges::copy(tensor.shape, result.sizes);
  return result;
}

} // namespace model_mlir::capi

#endif
