#ifndef MODEL_MLIR_RUNTIME_KERNELS_ROOMS_H
#define MODEL_MLIR_RUNTIME_KERNELS_ROOMS_H

#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::kernels {

/// Memory for each thread, beside the call's workspace and valid for as long. A thread gets the
/// same in every kernel, so its lines stay in that core's cache and are never taken from another's.
struct Rooms {
  template <typename T = float> static Result<Rooms> reserve(const Call &call, int64_t count) {
    struct Memory : Buffer {};
    Buffer &memory = call.resources->shared<Memory>();
    // A core's prefetcher follows a kernel's strides far past the end of its room, and would take
    // the next thread's lines. So a gap that is never written lies after each.
    constexpr int64_t kLine = 64, kLeastGap = 64, kMostGap = 4096;
    const int64_t threads = call.pool().size(), lines = divideUp(count, kLine) * int64_t(sizeof(T)),
                  gap = threads > 1 ? std::clamp(2 * lines, kLeastGap, kMostGap) : 0;
    const auto bytes = byteSize(DType::U8, Shape{lines + gap, kLine, threads}.span());
    MODEL_TRY(memory.reserve(bytes.value_or(INT64_MAX), &call.resources->budget));
    return Rooms{memory.data(), int64_t(memory.capacity()) / threads / kLine * kLine};
  }

  template <typename T = float> T *of(int64_t thread) const {
    return reinterpret_cast<T *>(first + thread * stride);
  }
  /// For a pool of that thread alone.
  Rooms from(int64_t thread) const { return {of<std::byte>(thread), stride}; }

  std::byte *first = nullptr;
  int64_t stride = 0;
};

} // namespace model_mlir::kernels

#endif
