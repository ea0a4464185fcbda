#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Depthwise.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

/// Computes `Pixels` neighbouring pixels from taps [firstTap, lastTap) of each row of the window.
template <int Pixels>
static void runPixels(const DepthwiseRow &row, int64_t x, int64_t firstTap, int64_t lastTap) {
  const int64_t channels = row.channels, step = row.stride * channels,
                tapStep = row.dilation * channels;
  const int64_t origin = (x * row.stride - row.padBefore) * channels;
  const StoreClamp clamp(row.epilogue);
  const float *bias = row.epilogue.bias, *residual = row.epilogue.residual;
  float *output = row.output;
  auto run = [&]<int Vectors>(int64_t c, auto lanes) HWY_ATTR {
    Vec sums[Vectors][Pixels];
    for (int v = 0; v < Vectors; ++v)
      std::fill_n(sums[v], Pixels, bias ? lanes.load(bias + c + v * kLanes) : splat(0));
    for (int64_t r = 0; r < row.numRows; ++r) {
      const float *weights = row.weights[r] + firstTap * channels + c,
                  *input = row.rows[r] + (origin + firstTap * tapStep + c);
      for (int64_t tap = firstTap; tap < lastTap; ++tap, weights += channels, input += tapStep) {
        for (int v = 0; v < Vectors; ++v) {
          const Vec weight = lanes.load(weights + v * kLanes);
          for (int p = 0; p < Pixels; ++p)
            sums[v][p] = mulAdd(lanes.load(input + p * step + v * kLanes), weight, sums[v][p]);
        }
      }
    }
    for (int p = 0; p < Pixels; ++p) {
      for (int v = 0; v < Vectors; ++v) {
        const int64_t offset = (x + p) * channels + c + v * kLanes;
        lanes.store(
            clamp(residual ? hn::Add(sums[v][p], lanes.load(residual + offset)) : sums[v][p]),
            output + offset);
      }
    }
  };
  // As many sums as keep the multipliers busy, over whole cache lines.
  constexpr int kVectors = Pixels == 1 ? 4 : 2;
  int64_t done = 0;
  for (; done + kVectors * kLanes <= channels; done += kVectors * kLanes)
    run.template operator()<kVectors>(done, Whole());
  forVectors(channels - done,
             [&](int64_t c, auto lanes) HWY_ATTR { run.template operator()<1>(done + c, lanes); });
}

/// With a window's weights, so many sums fill the registers of AVX2.
constexpr int kRun = 7;

/// Computes a run of pixels for a window of known width, loading each input once. Up to half a
/// window at either end may be padding.
template <int Width, int Stride> static void runKnown(const DepthwiseRow &row, int64_t x) {
  constexpr int kInputs = (kRun - 1) * Stride + Width, kEdge = Width / 2;
  const int64_t channels = row.channels, start = x * Stride - row.padBefore, before = -start,
                after = row.inputWidth - start;
  const Vec min = splat(StoreClamp(row.epilogue).min), max = splat(StoreClamp(row.epilogue).max);
  const float *bias = row.epilogue.bias,
              *residual = row.epilogue.residual ? row.epilogue.residual + x * channels : nullptr;
  float *output = row.output + x * channels;
  forVectors(channels, [&](int64_t c, auto lanes) HWY_ATTR {
    Vec sums[kRun];
    for (Vec &sum : sums)
      sum = bias ? lanes.load(bias + c) : splat(0);
    HWY_UNROLL(1)
    for (int64_t r = 0; r < row.numRows; ++r) {
      Vec weights[Width];
      for (int tap = 0; tap < Width; ++tap)
        weights[tap] = lanes.load(row.weights[r] + tap * channels + c);
      const float *input = row.rows[r] + c;
      HWY_UNROLL(32)
      for (int i = 0; i < kInputs; ++i) {
        if ((i < kEdge && i < before) || (i >= kInputs - kEdge && i >= after))
          continue;
        const Vec value = lanes.load(input + (start + i) * channels);
        HWY_UNROLL(8)
        for (int p = 0; p < kRun; ++p)
          if (const int tap = i - p * Stride; tap >= 0 && tap < Width)
            sums[p] = mulAdd(value, weights[tap], sums[p]);
      }
    }
    if (residual)
      for (int p = 0; p < kRun; ++p)
        sums[p] = hn::Add(sums[p], lanes.load(residual + p * channels + c));
    for (int p = 0; p < kRun; ++p)
      lanes.store(clamp(sums[p], min, max), output + p * channels + c);
  });
}

using RunKernel = void (*)(const DepthwiseRow &, int64_t);

/// Null unless the whole row can be computed in such runs.
static RunKernel knownKernel(const DepthwiseRow &row) {
  static constexpr RunKernel kKernels[][2] = {{runKnown<3, 1>, runKnown<3, 2>},
                                              {runKnown<5, 1>, runKnown<5, 2>},
                                              {runKnown<7, 1>, nullptr}};
  const int64_t width = row.kernelWidth, padAfter = (row.outputWidth - 1) * row.stride + width -
                                                    row.padBefore - row.inputWidth;
  return (width == 3 || width == 5 || width == 7) && row.stride <= 2 && row.dilation == 1 &&
                 row.outputWidth >= kRun && std::max(row.padBefore, padAfter) <= width / 2
             ? kKernels[width / 2 - 1][row.stride - 1]
             : nullptr;
}

static void runAny(const DepthwiseRow &row) {
  const int64_t reach = (row.kernelWidth - 1) * row.dilation;
  for (int64_t x = 0; x < row.outputWidth;) {
    const int64_t start = x * row.stride - row.padBefore;
    auto inside = [&](int64_t pixels) {
      return start >= 0 && x + pixels <= row.outputWidth &&
             start + (pixels - 1) * row.stride + reach < row.inputWidth;
    };
    if (inside(5)) {
      runPixels<5>(row, x, 0, row.kernelWidth);
      x += 5;
    } else if (inside(2)) {
      runPixels<2>(row, x, 0, row.kernelWidth);
      x += 2;
    } else {
      runPixels<1>(row, x++, start < 0 ? divideUp(-start, row.dilation) : 0,
                   std::min(row.kernelWidth,
                            divideUp(std::max<int64_t>(row.inputWidth - start, 0), row.dilation)));
    }
  }
}

void depthwise(const DepthwiseRow &row) {
  // The last run overlaps the one before it.
  if (const RunKernel kernel = knownKernel(row))
    for (int64_t x = 0; x < row.outputWidth; x += kRun)
      kernel(row, std::min(x, row.outputWidth - kRun));
  else
    runAny(row);
  if (row.epilogue.activation != Activation::None)
    activateRows(row.output, row.output, 1, 0, row.outputWidth * row.channels, row.epilogue);
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(depthwise);
void depthwise(const DepthwiseRow &row) { HWY_DYNAMIC_DISPATCH(depthwise)(row); }

} // namespace model_mlir::simd
#endif
