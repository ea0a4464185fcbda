#ifndef MODEL_MLIR_RUNTIME_KERNELS_INDICES_H
#define MODEL_MLIR_RUNTIME_KERNELS_INDICES_H

#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::kernels {

/// Reads indices, which count from the end when negative.
class Indices {
public:
  explicit Indices(const Tensor &tensor) : tensor(tensor) {}

  /// Checks each index against the next of `sizes`, cyclically.
  Status check(Ints sizes) const {
    for (int64_t i = 0, count = tensor.size(); i < count; ++i)
      if (int64_t size = sizes[sizes.size() == 1 ? 0 : i % sizes.size()];
          raw(i) < -size || raw(i) >= size)
        return makeError("index ", raw(i), " is out of range for a size of ", size);
    return {};
  }
  int64_t get(int64_t i, int64_t size) const { return raw(i) < 0 ? raw(i) + size : raw(i); }
  /// Checks that the rows which they select from a table are not damaged.
  Status checkRows(const Call &call, const Tensor &table, int64_t rows) const {
    const size_t width = rows ? table.bytes() / rows : 0;
    for (int64_t i = 0, count = tensor.size(); i < count; ++i)
      MODEL_TRY(call.resources->checkIntact(table.span().subspan(get(i, rows) * width, width)));
    return {};
  }

private:
  int64_t raw(int64_t i) const {
    return tensor.type == DType::I64 ? tensor.as<int64_t>()[i] : tensor.as<int32_t>()[i];
  }

  const Tensor &tensor;
};

} // namespace model_mlir::kernels

#endif
