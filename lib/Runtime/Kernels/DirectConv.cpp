#include "Kernels/Conv.h"
#include "Kernels/Patches.h"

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

/// The offsets of the rows and of the taps come first, then a padded copy of one image.
int64_t offsetFloats(const Window &w) { return roundUp(2 * numOffsets(w), 16); }

int64_t workspaceFloats(const ThreadPool &, const Window &w) {
  return offsetFloats(w) + paddedElements(w);
}

void run(ThreadPool &pool, const ConvProblem &p, float *workspace) {
  const Window &w = p.window;
  const int64_t in = w.inputChannels / p.groups, out = w.outputChannels / p.groups,
                pixels = volume(w.output);
  simd::Gemm product{pixels, out, in, nullptr, w.inputChannels, nullptr, nullptr, w.outputChannels};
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
