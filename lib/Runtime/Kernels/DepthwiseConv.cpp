#include "Kernels/Conv.h"

namespace model_mlir::kernels {
namespace {

const simd::Multiplier &multiplierFor(const ConvWeight &, bool) { return simd::kPlainMultiplier; }

int64_t packedFloats(const ConvWeight &weight) { return weight.out * weight.taps; }

void pack(ThreadPool &, const ConvWeight &weight, float *packed) {
  for (int64_t channel = 0; channel < weight.out; ++channel)
    for (int64_t tap = 0; tap < weight.taps; ++tap)
      packed[tap * weight.out + channel] = weight.data[channel * weight.taps + tap];
}

/// Each thread lists the window's rows and their weights.
ConvMemory memory(const ThreadPool &, const ConvProblem &p) {
  return {0, 4 * p.window.kernel[0] * p.window.kernel[1]};
}

void run(ThreadPool &pool, const ConvProblem &p, float *, const Rooms &rooms) {
  const Window &w = p.window;
  const int64_t channels = w.inputChannels, rowsPerImage = w.output[0] * w.output[1];
  pool.forEach(w.batch * rowsPerImage, [&](int64_t row, int64_t thread) {
    const float **rows = reinterpret_cast<const float **>(rooms.of(thread));
    const float **weights = rows + w.kernel[0] * w.kernel[1];
    const int64_t image = row / rowsPerImage, z = row % rowsPerImage / w.output[1],
                  y = row % w.output[1];
    int64_t count = 0;
    for (auto [dz, lastZ] = w.taps(0, z); dz < lastZ; ++dz) {
      for (auto [dy, lastY] = w.taps(1, y); dy < lastY; ++dy, ++count) {
        rows[count] = p.input + (image * volume(w.input) +
                                 flatten({w.source(0, z, dz), w.source(1, y, dy), 0}, w.input)) *
                                    channels;
        weights[count] = p.packed + flatten({dz, dy, 0}, w.kernel) * channels;
      }
    }
    const int64_t offset = row * w.output[2] * channels;
    simd::depthwise({rows, weights, count, channels, w.input[2], w.output[2], w.kernel[2],
                     w.stride[2], w.dilation[2], w.before[2], p.output + offset,
                     p.epilogue.at(offset, 0)});
    p.finish(row * w.output[2], w.output[2]);
  });
}

} // namespace

constinit const ConvAlgorithm kDepthwiseConv = {'W',  multiplierFor, packedFloats,
                                                pack, memory,        run};

} // namespace model_mlir::kernels
