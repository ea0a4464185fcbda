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

ConvMemory memory(const ThreadPool &pool, const ConvProblem &p) {
  const Window &w = p.window;
  return {offsetFloats(w) + paddedElements(w),
          stagingFloats(pool, *p.multiplier, volume(w.output) * (isPointwise(w) ? w.batch : 1),
                        w.outputChannels, volume(w.kernel) * w.inputChannels)};
}

void run(ThreadPool &pool, const ConvProblem &p, float *workspace, const Rooms &rooms) {
  const Window &w = p.window;
  const int64_t in = w.inputChannels / p.groups, out = w.outputChannels / p.groups,
                pixels = volume(w.output);
  simd::Gemm product{pixels, out, in, nullptr, w.inputChannels, nullptr, nullptr, w.outputChannels};
  product.multiplier = p.multiplier;
  int64_t images = w.batch;
  if (isPointwise(w)) {
    product.rows *= std::exchange(images, 1);
  } else {
    auto *offsets = reinterpret_cast<int64_t *>(workspace);
    product.depth *= pixelsPerTap(w, p.groups);
    product.taps = volume(w.kernel) / pixelsPerTap(w, p.groups);
    product.rowOffsets = offsets;
    product.tapOffsets = listOffsets(w, p.groups, offsets);
  }
  for (int64_t image = 0; image < images; ++image) {
    const float *input = p.input + image * volume(w.input) * w.inputChannels;
    if (isPadded(w)) {
      padImage(pool, w, input, 0.0F, workspace + offsetFloats(w));
      input = workspace + offsetFloats(w);
    }
    forGroups(pool, p.groups, [&](int64_t group, ThreadPool &threads) {
      const int64_t offset = image * pixels * w.outputChannels + group * out;
      simd::Gemm part = product;
      part.a = input + group * in;
      part.panels = p.packed + group * packedSize(product.terms(), out);
      part.c = p.output + offset;
      part.epilogue = p.epilogue.at(offset, group * out);
      multiplyPacked(threads, part, rooms);
    });
  }
}

} // namespace

constinit const ConvAlgorithm kDirectConv = {'D', multiplierFor, packedFloats, pack, memory, run};

} // namespace model_mlir::kernels
