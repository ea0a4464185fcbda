#include "Kernels/Define.h"
#include "Kernels/Window.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

/// Calls `reduce(at, offset, pixels, count, channels)` for each output pixel, with the input pixels
/// of its window. With channels first, each channel is an image of its own.
template <typename Reduce>
Status forWindows(const Call &call, const Window &w, const Reduce &reduce) {
  const int64_t channels = w.channelsLast ? w.inputChannels : 1,
                rowsPerImage = w.output[0] * w.output[1];
  int64_t most = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    most *= std::min(w.kernel[axis], w.input[axis]);
  most = roundUp(most, 16);
  MODEL_ASSIGN(workspace, call.workspace<const float *>(most, call.pool().size()));
  call.pool().forEach(
      call.output().size() / channels / w.output[2], [&](int64_t row, int64_t thread) {
        const float **pixels = workspace + thread * most;
        const float *image = call.data(0) + row / rowsPerImage * volume(w.input) * channels;
        const int64_t z = row % rowsPerImage / w.output[1], y = row % w.output[1];
        const auto zTaps = w.taps(0, z), yTaps = w.taps(1, y);
        for (int64_t x = 0; x < w.output[2]; ++x) {
          const auto xTaps = w.taps(2, x);
          int64_t count = 0;
          for (int64_t dz = zTaps.first; dz < zTaps.second; ++dz)
            for (int64_t dy = yTaps.first; dy < yTaps.second; ++dy)
              for (int64_t dx = xTaps.first; dx < xTaps.second; ++dx)
                pixels[count++] =
                    image +
                    flatten({w.source(0, z, dz), w.source(1, y, dy), w.source(2, x, dx)}, w.input) *
                        channels;
          reduce(Triple{z, y, x}, (row * w.output[2] + x) * channels, pixels, count, channels);
        }
      });
  return {};
}

Status maxPool(const Call &call) {
  return forWindows(call, poolWindow(call),
                    [&](const Triple &, int64_t offset, const float *const *pixels, int64_t count,
                        int64_t channels) {
                      simd::combineRows(pixels, count, call.output().as() + offset, channels, true,
                                        1);
                    });
}

Status avgPool(const Call &call) {
  const Window w = poolWindow(call);
  return forWindows(
      call, w,
      [&](const Triple &at, int64_t offset, const float *const *pixels, int64_t count,
          int64_t channels) {
        auto divisor = float(count);
        if (call.attrs<PoolAttrs>().countPads) {
          divisor = 1;
          for (size_t axis = 0; axis < 3; ++axis)
            divisor *= float(
                w.taps(axis, at[axis], -w.before[axis], w.input[axis] + w.after[axis]).second);
        }
        simd::combineRows(pixels, count, call.output().as() + offset, channels, false, 1 / divisor);
      });
}

Status argMaxPool(const Call &call) {
  return forWindows(
      call, poolWindow(call),
      [&](const Triple &, int64_t offset, const float *const *pixels, int64_t count,
          int64_t channels) {
        for (int64_t c = 0; c < channels; ++c) {
          const auto *best = std::max_element(
              pixels, pixels + count, [&](const float *a, const float *b) { return a[c] < b[c]; });
          call.output().as<int64_t>()[offset + c] = count ? *best + c - call.data(0) : -1;
        }
      });
}

} // namespace

PLAIN_KERNEL(MaxPool, max_pool, maxPool);
PLAIN_KERNEL(AvgPool, avg_pool, avgPool);
PLAIN_KERNEL(ArgMaxPool, arg_max_pool, argMaxPool);

} // namespace model_mlir::kernels
