#ifndef MODEL_MLIR_RUNTIME_KERNELS_ROOMS_H
#define MODEL_MLIR_RUNTIME_KERNELS_ROOMS_H

#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::kernels {

/// Memory for each thread, beside the call's workspace and valid for as long. A thread gets the
/// same in every kernel, so its lines stay in that core's cache and are never taken from another's.
struct Rooms {
  static Result<Rooms> reserve(const Call &call, int64_t floats) {
    struct Memory : Buffer {};
    Buffer &memory = call.resources->shared<Memory>();
    constexpr int64_t kLine = 16;
    const int64_t threads = call.pool().size();
    const auto bytes = byteSize(DType::F32, Shape{divideUp(floats, kLine), kLine, threads}.span());
    MODEL_TRY(memory.reserve(bytes.value_or(INT64_MAX), &call.resources->budget));
    return Rooms{reinterpret_cast<float *>(memory.data()),
                 int64_t(memory.capacity()) / 4 / threads / kLine * kLine};
  }

  float *of(int64_t thread) const { return first + thread * stride; }
  /// For a pool of that thread alone.
  Rooms from(int64_t thread) const { return {of(thread), stride}; }

  float *first = nullptr;
  int64_t stride = 0;
};

} // namespace model_mlir::kernels

#endif
