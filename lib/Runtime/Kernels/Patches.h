// A convolution as a matrix product reads each window's pixels in place, from a padded image.

#ifndef MODEL_MLIR_LIB_RUNTIME_KERNELS_PATCHES_H
#define MODEL_MLIR_LIB_RUNTIME_KERNELS_PATCHES_H

#include "Kernels/Window.h"

namespace model_mlir::kernels {

inline bool isPadded(const Window &w) { return w.before != Triple{} || w.after != Triple{}; }
inline bool isPointwise(const Window &w) {
  return volume(w.kernel) == 1 && volume(w.stride) == 1 && !isPadded(w);
}

inline Triple paddedSizes(const Window &w) {
  return {w.input[0] + w.before[0] + w.after[0], w.input[1] + w.before[1] + w.after[1],
          w.input[2] + w.before[2] + w.after[2]};
}

/// The elements of a padded image. Saturates where it would overflow.
inline int64_t paddedElements(const Window &w) {
  const Triple padded = paddedSizes(w);
  const Shape sizes = {padded[0], padded[1], padded[2], w.inputChannels};
  return byteSize(DType::F32, sizes.span()).value_or(INT64_MAX) / 4;
}

/// `copyRow(z, y, to)` writes one row of the image's pixels.
template <typename T, typename CopyRow>
void padImage(ThreadPool &pool, const Window &w, T filler, T *copy, const CopyRow &copyRow) {
  const Triple padded = paddedSizes(w);
  const int64_t rowSize = padded[2] * w.inputChannels, inputRow = w.input[2] * w.inputChannels;
  const int64_t cost = rowSize * int64_t(sizeof(T)) / 4;
  pool.forRanges(padded[0] * padded[1], cost, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t z = row / padded[1] - w.before[0], y = row % padded[1] - w.before[1];
      T *to = copy + row * rowSize, *end = to + rowSize;
      if (z >= 0 && z < w.input[0] && y >= 0 && y < w.input[1]) {
        to = std::fill_n(to, w.before[2] * w.inputChannels, filler);
        copyRow(z, y, std::exchange(to, to + inputRow));
      }
      std::fill(to, end, filler);
    }
  });
}

/// Where a row of the window is contiguous in the input, it is one long tap of so many pixels.
inline int64_t pixelsPerTap(const Window &w, int64_t groups) {
  return groups == 1 && w.dilation[2] == 1 ? w.kernel[2] : 1;
}

inline int64_t numOffsets(const Window &w) { return volume(w.output) + volume(w.kernel); }

/// Lists where each window starts in a padded image, and then where each tap starts in a window.
/// Gives the second list.
inline const int64_t *listOffsets(const Window &w, int64_t groups, int64_t *offsets) {
  const Triple padded = paddedSizes(w);
  for (int64_t z = 0; z < w.output[0]; ++z)
    for (int64_t y = 0; y < w.output[1]; ++y)
      for (int64_t x = 0; x < w.output[2]; ++x)
        *offsets++ =
            flatten({z * w.stride[0], y * w.stride[1], x * w.stride[2]}, padded) * w.inputChannels;
  const int64_t merged = pixelsPerTap(w, groups);
  for (int64_t tap = 0; tap < volume(w.kernel) / merged; ++tap) {
    auto [z, y, x] = unflatten(tap * merged, w.kernel);
    offsets[tap] = flatten({z * w.dilation[0], y * w.dilation[1], x * w.dilation[2]}, padded) *
                   w.inputChannels;
  }
  return offsets;
}

} // namespace model_mlir::kernels

#endif
