#include "Kernels/Conv.h"

namespace model_mlir::kernels {
namespace {

int64_t packedFloats(const ConvWeight &weight) {
  return weight.groups * packedSize(weight.taps * weight.in, weight.out / weight.groups);
}

void pack(ThreadPool &pool, const ConvWeight &weight, float *packed) {
  const int64_t depth = weight.taps * weight.in, columns = weight.out / weight.groups,
                panel = simd::panelWidth();
  const int64_t panels = divideUp(columns, panel);
  pool.forEach(weight.groups * panels, [&](int64_t task, int64_t) {
    const int64_t first = task % panels * panel;
    simd::pack({weight.data, DType::F32, 1, depth}, depth, task / panels * columns + first,
               std::min(panel, columns - first), packed + task * depth * panel);
  });
}

bool isPadded(const Window &w) { return w.before != Triple{} || w.after != Triple{}; }

Triple paddedSizes(const Window &w) {
  return {w.input[0] + w.before[0] + w.after[0], w.input[1] + w.before[1] + w.after[1],
          w.input[2] + w.before[2] + w.after[2]};
}

/// The offsets of the rows and of the taps come first, then a padded copy of one image.
int64_t offsetFloats(const Window &w) {
  return roundUp(2 * (volume(w.output) + volume(w.kernel)), 16);
}

int64_t workspaceFloats(const ThreadPool &, const Window &w) {
  Triple padded = paddedSizes(w);
  std::optional<int64_t> copy = byteSize(
      DType::I16, Shape{isPadded(w), padded[0], padded[1], padded[2], w.inputChannels}.span());
  return copy ? offsetFloats(w) + *copy / 2 : INT64_MAX / 2;
}

void padImage(ThreadPool &pool, const Window &w, const float *image, float *copy) {
  const Triple padded = paddedSizes(w);
  const int64_t rowSize = padded[2] * w.inputChannels, inputRow = w.input[2] * w.inputChannels;
  pool.forRanges(padded[0] * padded[1], rowSize, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t z = row / padded[1] - w.before[0], y = row % padded[1] - w.before[1];
      float *to = copy + row * rowSize, *end = to + rowSize;
      if (z >= 0 && z < w.input[0] && y >= 0 && y < w.input[1])
        to = std::copy_n(image + (z * w.input[1] + y) * inputRow, inputRow,
                         std::fill_n(to, w.before[2] * w.inputChannels, 0.0F));
      std::fill(to, end, 0.0F);
    }
  });
}

void run(ThreadPool &pool, const ConvProblem &p, float *workspace) {
  const Window &w = p.window;
  const int64_t in = w.inputChannels / p.groups, out = w.outputChannels / p.groups,
                pixels = volume(w.output);
  const Triple padded = paddedSizes(w);
  simd::Gemm product{pixels, out, in, nullptr, w.inputChannels, nullptr, nullptr, w.outputChannels};
  int64_t images = w.batch;
  if (volume(w.kernel) == 1 && volume(w.stride) == 1 && !isPadded(w)) {
    product.rows *= std::exchange(images, 1);
  } else {
    auto *rowOffsets = reinterpret_cast<int64_t *>(workspace), *tapOffsets = rowOffsets + pixels,
         *next = rowOffsets;
    for (int64_t z = 0; z < w.output[0]; ++z)
      for (int64_t y = 0; y < w.output[1]; ++y)
        for (int64_t x = 0; x < w.output[2]; ++x)
          *next++ = flatten({z * w.stride[0], y * w.stride[1], x * w.stride[2]}, padded) *
                    w.inputChannels;
    // Where a row of the window is contiguous in the input, it is one long tap.
    const int64_t merged = p.groups == 1 && w.dilation[2] == 1 ? w.kernel[2] : 1;
    product.depth *= merged;
    product.taps = volume(w.kernel) / merged;
    for (int64_t tap = 0; tap < product.taps; ++tap) {
      auto [z, y, x] = unflatten(tap * merged, w.kernel);
      tapOffsets[tap] = flatten({z * w.dilation[0], y * w.dilation[1], x * w.dilation[2]}, padded) *
                        w.inputChannels;
    }
    product.rowOffsets = rowOffsets;
    product.tapOffsets = tapOffsets;
  }
  for (int64_t image = 0; image < images; ++image) {
    const float *input = p.input + image * volume(w.input) * w.inputChannels;
    if (isPadded(w)) {
      padImage(pool, w, input, workspace + offsetFloats(w));
      input = workspace + offsetFloats(w);
    }
    auto runGroup = [&](int64_t group, ThreadPool &threads) {
      const int64_t offset = image * pixels * w.outputChannels + group * out;
      simd::Gemm part = product;
      part.a = input + group * in;
      part.panels = p.packed + group * packedSize(product.depth * product.taps, out);
      part.c = p.output + offset;
      part.epilogue = p.epilogue.at(offset, group * out);
      multiplyPacked(threads, part);
    };
    if (p.groups == 1) {
      runGroup(0, pool);
      continue;
    }
    pool.forEach(p.groups, [&](int64_t group, int64_t) {
      ThreadPool alone;
      runGroup(group, alone);
    });
  }
}

} // namespace

constinit const ConvAlgorithm kDirectConv = {'D', packedFloats, pack, workspaceFloats, run};

} // namespace model_mlir::kernels
