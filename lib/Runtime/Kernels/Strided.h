// Walking several tensors in step, each with strides of its own.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_STRIDED_H
#define MODEL_MLIR_RUNTIME_KERNELS_STRIDED_H

#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::kernels {

/// The strides of a dense tensor, in elements.
Shape stridesOf(const Shape &shape);
/// The strides that read a dense tensor of shape `from` as if it were broadcast to `to`.
Shape broadcastStrides(const Shape &from, const Shape &to);

/// The strides of an input, which differ from a dense one's only as the kernel's Sharing allows.
Shape inputStrides(const Call &call, size_t input);
/// Those that read it as if it were broadcast to the result.
Shape broadcastStrides(const Call &call, size_t input);
/// The elements from one row to the next, with Spacing::Rows.
int64_t inputPitch(const Call &call, size_t input = 0);
int64_t outputPitch(const Call &call);

/// For Sharing::reads.
template <Spacing Most, size_t Inputs = SIZE_MAX> Spacing reads(const Call &, size_t input) {
  return input < Inputs ? Most : Spacing::Dense;
}
constexpr bool always(const Call &) { return true; }
/// For a kernel that takes its inputs by broadcastWalk.
inline constexpr Sharing kWalksInputs = {.reads = reads<Spacing::Runs>};
/// For one that does so only with f32.
inline constexpr Sharing kWalksFloats = {.reads = [](const Call &call, size_t input) {
  return call.input(input).type == DType::F32 ? Spacing::Runs : Spacing::Dense;
}};
/// For one that takes its first by inputPitch.
inline constexpr Sharing kReadsRows = {.reads = reads<Spacing::Rows, 1>};

/// Steps through a dense result in runs along which each of N sources has one stride.
template <size_t N> class StridedWalk {
public:
  using Offsets = std::array<int64_t, N>;

  StridedWalk(const Shape &shape, const std::array<Shape, N> &sources) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1)
        continue;
      bool merges = !sizes.empty();
      for (size_t s = 0; s < N && merges; ++s)
        merges = strides.back()[s] == sources[s][axis] * shape[axis];
      if (!merges)
        addAxis();
      sizes.back() *= shape[axis];
      for (size_t s = 0; s < N; ++s)
        strides.back()[s] = sources[s][axis];
    }
    if (sizes.empty())
      addAxis();
  }

  /// Each source's stride within a run.
  const Offsets &steps() const { return strides.back(); }

  /// And from one run to the next, of those that are given together.
  const Offsets &pitches() const { return strides[strides.size() - 1 - (strides.size() > 1)]; }

  /// Calls `run(offset, sourceOffsets, count)` for the runs that cover elements [first, last). If
  /// it also takes a number of runs, it gets as many together as are equally far apart.
  template <typename Run> void over(int64_t first, int64_t last, const Run &run) const {
    if (first >= last)
      return;
    Shape index = sizes;
    Offsets offsets = {};
    auto advance = [&](size_t axis, int64_t by) {
      index[axis] += by;
      for (size_t s = 0; s < N; ++s)
        offsets[s] += by * strides[axis][s];
    };
    for (int64_t axis = int64_t(sizes.size()) - 1, rest = first; axis >= 0; rest /= sizes[axis--]) {
      index[axis] = 0;
      advance(axis, rest % sizes[axis]);
    }
    while (first < last) {
      int64_t count = std::min(sizes.back() - index.back(), last - first);
      if constexpr (std::is_invocable_v<Run, int64_t, Offsets, int64_t, int64_t>) {
        int64_t runs = 1;
        if (const size_t axis = sizes.size() - 2; sizes.size() > 1 && count == sizes.back())
          runs = std::min(sizes[axis] - index[axis], (last - first) / count);
        run(first, offsets, count, runs);
        if (runs > 1)
          advance(sizes.size() - 2, runs - 1);
        first += count * runs;
      } else {
        run(first, offsets, count);
        first += count;
      }
      advance(sizes.size() - 1, count);
      for (size_t axis = sizes.size() - 1; axis > 0 && index[axis] == sizes[axis]; --axis) {
        advance(axis, -sizes[axis]);
        advance(axis - 1, 1);
      }
    }
  }

  template <typename Run> void inParallel(ThreadPool &pool, const Run &run) const {
    pool.forRanges(product(sizes), 1, [&](int64_t first, int64_t last) { over(first, last, run); });
  }

private:
  void addAxis() {
    sizes.push_back(1);
    strides.push_back({});
  }

  Shape sizes;
  PerAxis<Offsets> strides;
};

/// The walk of a call's first N inputs, broadcast to its result.
template <size_t N> StridedWalk<N> broadcastWalk(const Call &call) {
  std::array<Shape, N> strides;
  for (size_t i = 0; i < N; ++i)
    strides[i] = broadcastStrides(call, i);
  return {call.output().shape, strides};
}

/// Calls `fn` with a zero of the unsigned integer type that is as wide as `type`.
template <typename Fn> decltype(auto) withWidth(DType type, Fn &&fn) {
  size_t width = byteWidth(type);
  return width == 1   ? fn(uint8_t())
         : width == 2 ? fn(uint16_t())
         : width == 4 ? fn(uint32_t())
                      : fn(uint64_t());
}

/// Fills a dense tensor from a source with these strides.
void copyStrided(ThreadPool &pool, const void *source, const Shape &strides, const Tensor &target);

/// A tensor as [outer, size, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Shape &shape, size_t axis)
      : outer(product(shape, 0, axis)), size(shape[axis]), inner(product(shape, axis + 1)) {}
  int64_t lines() const { return outer * inner; }
  /// Where a line along the axis starts, in a tensor that has `length` elements along it.
  int64_t start(int64_t line, int64_t length) const {
    return line / inner * length * inner + line % inner;
  }

  int64_t outer, size, inner;
};

} // namespace model_mlir::kernels

#endif
