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
            sums[v][p] = hn::MulAdd(lanes.load(input + p * step + v * kLanes), weight, sums[v][p]);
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

void depthwise(const DepthwiseRow &row) {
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
