#include "Kernels/Conv.h"
#include "Kernels/Patches.h"

namespace model_mlir::kernels {
namespace {

/// Calls `work(group, threads)` for each group. Only a lone one has the threads to itself.
template <typename Work> void forGroups(ThreadPool &pool, int64_t groups, const Work &work) {
  if (groups == 1)
    return work(0, pool);
  pool.forEach(groups, [&](int64_t group, int64_t) {
    ThreadPool alone;
    work(group, alone);
  });
}

const simd::Multiplier &multiplierFor(const ConvWeight &weight, bool relaxed) {
  return weight.groups > 1 ? simd::kPlainMultiplier
                           : simd::multiplierFor(weight.taps * weight.in, weight.out, relaxed);
}

int64_t packedFloats(const ConvWeight &weight) {
  return weight.groups *
         panelFloats(*weight.multiplier, weight.taps * weight.in, weight.out / weight.groups);
}

void pack(ThreadPool &pool, const ConvWeight &weight, float *packed) {
  const int64_t depth = weight.taps * weight.in, columns = weight.out / weight.groups;
  forGroups(pool, weight.groups, [&](int64_t group, ThreadPool &threads) {
    packPanels(threads, *weight.multiplier, {weight.data, DType::F32, 1, depth}, depth,
               group * columns, columns,
               packed + group * panelFloats(*weight.multiplier, depth, columns));
  });
}

/// The offsets of the rows and of the taps come first, then a padded copy of one image.
int64_t offsetFloats(const Window &w) { return roundUp(2 * numOffsets(w), 16); }

/// Whether the rows of the product are the input's pixels, as they lie.
bool readsPixels(const ConvProblem &p) { return isPointwise(p.window) && p.inputStrides.empty(); }

bool copiesImage(const ConvProblem &p) {
  return !readsPixels(p) &&
         (isPadded(p.window) || !p.inputStrides.empty() || p.inputPitch != p.window.inputChannels);
}

void copyImage(ThreadPool &pool, const ConvProblem &p, int64_t image, float *copy) {
  const Window &w = p.window;
  const int64_t channels = w.inputChannels, width = w.input[2], pitch = p.inputPitch;
  // Of the batch, the three spatial axes and the channels.
  std::array<int64_t, 5> strides = {volume(w.input) * pitch, w.input[1] * width * pitch,
                                    width * pitch, pitch, 1};
  if (!p.inputStrides.empty()) {
    strides[0] = p.inputStrides[0];
    std::copy_backward(p.inputStrides.begin() + 1, p.inputStrides.end(), strides.end());
  }
  padImage(pool, w, 0.0F, copy, [&](int64_t z, int64_t y, float *to) {
    const float *from = p.input + image * strides[0] + z * strides[1] + y * strides[2];
    if (strides[4] == 1 && strides[3] == channels)
      std::copy_n(from, width * channels, to);
    else if (strides[4] == 1)
      for (int64_t x = 0; x < width; ++x)
        std::copy_n(from + x * strides[3], channels, to + x * channels);
    else if (strides[3] == 1)
      simd::transpose(from, strides[4], to, channels, channels, width);
    else
      for (int64_t i = 0; i < width * channels; ++i)
        to[i] = from[i / channels * strides[3] + i % channels * strides[4]];
  });
}

ConvMemory memory(const ThreadPool &pool, const ConvProblem &p) {
  const Window &w = p.window;
  return {offsetFloats(w) + (copiesImage(p) ? paddedElements(w) : 0),
          stagingFloats(pool, *p.multiplier, volume(w.output) * (readsPixels(p) ? w.batch : 1),
                        w.outputChannels, volume(w.kernel) * w.inputChannels)};
}

void run(ThreadPool &pool, const ConvProblem &p, float *workspace, const Rooms &rooms) {
  const Window &w = p.window;
  const int64_t in = w.inputChannels / p.groups, out = w.outputChannels / p.groups,
                pixels = volume(w.output);
  simd::Gemm product{pixels, out, in, nullptr, p.inputPitch, nullptr, nullptr, p.outputPitch};
  product.multiplier = p.multiplier;
  int64_t images = w.batch;
  if (readsPixels(p)) {
    product.rows *= std::exchange(images, 1);
  } else {
    auto *offsets = reinterpret_cast<int64_t *>(workspace);
    product.depth *= pixelsPerTap(w, p.groups);
    product.taps = volume(w.kernel) / pixelsPerTap(w, p.groups);
    product.rowOffsets = offsets;
    product.tapOffsets = listOffsets(w, p.groups, offsets);
  }
  for (int64_t image = 0; image < images; ++image) {
    float *copy = copiesImage(p) ? workspace + offsetFloats(w) : nullptr;
    if (copy)
      copyImage(pool, p, image, copy);
    const float *input = copy ? copy : p.input + image * volume(w.input) * w.inputChannels;
    forGroups(pool, p.groups, [&](int64_t group, ThreadPool &threads) {
      const int64_t offset = image * pixels * p.outputPitch + group * out;
      simd::Gemm part = product;
      part.a = input + group * in;
      part.panels = p.packed + group * packedSize(product.terms(), out);
      part.c = p.output + offset;
      part.epilogue = p.epilogue.at(offset, group * out);
      multiplyPacked(threads, part, rooms, p.tail, image * pixels, group * out);
    });
  }
}

} // namespace

constinit const ConvAlgorithm kDirectConv = {'D', multiplierFor, packedFloats, pack, memory, run};

} // namespace model_mlir::kernels
