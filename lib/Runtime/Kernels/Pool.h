// The walk over a pooling's windows.

#ifndef MODEL_MLIR_LIB_RUNTIME_KERNELS_POOL_H
#define MODEL_MLIR_LIB_RUNTIME_KERNELS_POOL_H

#include "Kernels/Rooms.h"
#include "Kernels/Strided.h"
#include "Kernels/Window.h"

namespace model_mlir::kernels {

/// Calls `reduce(at, offset, pixels, count, channels)` for each output pixel, with the input pixels
/// of its window. With channels first, each channel is an image of its own.
template <typename T, typename Reduce>
Status forWindows(const Call &call, const Window &w, const Reduce &reduce) {
  const int64_t channels = w.channelsLast ? w.inputChannels : 1,
                rowsPerImage = w.output[0] * w.output[1];
  const int64_t fromPitch = w.channelsLast ? inputPitch(call) : 1,
                toPitch = w.channelsLast ? outputPitch(call) : 1;
  int64_t most = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    most *= std::min(w.kernel[axis], w.input[axis]);
  MODEL_ASSIGN(rooms, Rooms::reserve<const T *>(call, most));
  call.pool().forEach(call.output().size() / channels / w.output[2], [&](int64_t row,
                                                                         int64_t thread) {
    const T **pixels = rooms.template of<const T *>(thread);
    const T *image = call.data<T>(0) + row / rowsPerImage * volume(w.input) * fromPitch;
    const int64_t z = row % rowsPerImage / w.output[1], y = row % w.output[1];
    const auto zTaps = w.taps(0, z), yTaps = w.taps(1, y);
    for (int64_t x = 0, count = 0; x < w.output[2]; ++x) {
      const auto xTaps = w.taps(2, x);
      // Two whole windows in a row are a stride apart.
      if (x > 0 && w.source(2, x - 1, 0) >= 0 && xTaps.second == w.kernel[2]) {
        for (int64_t i = 0, step = w.stride[2] * fromPitch; i < count; ++i)
          pixels[i] += step;
      } else {
        count = 0;
        for (int64_t dz = zTaps.first; dz < zTaps.second; ++dz)
          for (int64_t dy = yTaps.first; dy < yTaps.second; ++dy)
            for (int64_t dx = xTaps.first; dx < xTaps.second; ++dx)
              pixels[count++] =
                  image +
                  flatten({w.source(0, z, dz), w.source(1, y, dy), w.source(2, x, dx)}, w.input) *
                      fromPitch;
      }
      reduce(Triple{z, y, x}, (row * w.output[2] + x) * toPitch, pixels, count, channels);
    }
  });
  return {};
}

/// What the sum of a window with `count` pixels is divided by.
inline float divisorOf(const Window &w, const Triple &at, int64_t count, bool countPads) {
  float divisor = countPads ? 1 : float(count);
  for (size_t axis = 0; axis < 3 && countPads; ++axis)
    divisor *= float(w.taps(axis, at[axis], -w.before[axis], w.input[axis] + w.after[axis]).second);
  return divisor;
}

} // namespace model_mlir::kernels

#endif
