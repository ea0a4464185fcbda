// Rare element types are computed in one of four wide types, a chunk at a time, so that an operator
// needs four loops and not thirteen.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_WIDEN_H
#define MODEL_MLIR_RUNTIME_KERNELS_WIDEN_H

#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Runtime/Tensor.h"

namespace model_mlir::kernels {

constexpr int64_t kChunk = 256;

/// Calls `fn` with a zero of the type that `type` is computed in.
template <typename Fn> decltype(auto) withWideType(DType type, Fn &&fn) {
  if (isFloat(type))
    return type == DType::F64 ? fn(double()) : fn(float());
  return type == DType::U64 ? fn(uint64_t()) : fn(int64_t());
}

/// Converts `count` elements, `step` apart.
template <typename Wide>
void widen(const Tensor &tensor, int64_t offset, int64_t step, int64_t count, Wide *to);
template <typename Wide>
void narrow(const Wide *from, int64_t count, const Tensor &tensor, int64_t offset);

/// A weight's elements as f32. Those of 16 bits are copied to `room`.
Result<const float *> widenWeight(const Tensor &weight, Buffer &room);

} // namespace model_mlir::kernels

#endif
