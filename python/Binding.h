// What the parts of the extension share.

#ifndef MODEL_MLIR_PYTHON_BINDING_H
#define MODEL_MLIR_PYTHON_BINDING_H

#include "model-mlir/Support/Status.h"

#include <nanobind/nanobind.h>

namespace model_mlir::python {

/// Becomes model_mlir.Error.
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Names from a model need not be UTF-8.
inline nanobind::str toText(std::string_view bytes) {
  return nanobind::steal<nanobind::str>(
      PyUnicode_DecodeUTF8(bytes.data(), Py_ssize_t(bytes.size()), "replace"));
}

inline void check(const Status &status) {
  if (!status.ok())
    throw Error(std::string(status.message()));
}

template <typename T> T valueOf(Result<T> result) {
  check(result.takeError());
  return std::move(*result);
}

void bindGeneration(nanobind::module_ &module);

} // namespace model_mlir::python

#endif
