#ifndef MODEL_MLIR_OPS_TENSOR_H
#define MODEL_MLIR_OPS_TENSOR_H

#include "model-mlir/Ops/Types.h"
#include "model-mlir/Support/Status.h"

namespace model_mlir {

/// A dense, row-major tensor in memory that someone else owns.
struct Tensor {
  DType type = DType::F32;
  Shape shape;
  void *data = nullptr;

  int64_t size() const { return product(shape); }
  size_t bytes() const { return size_t(size()) * byteWidth(type); }
  std::span<const std::byte> span() const { return {as<const std::byte>(), bytes()}; }
  size_t rank() const { return shape.size(); }
  template <typename T = float> T *as() const { return static_cast<T *>(data); }
  /// As in `f32[?, 3]`.
  std::string describe() const { return join({nameOf(type), Piece::sizes(shape.span())}); }
};

} // namespace model_mlir

#endif
