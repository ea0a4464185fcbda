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
  forVectors(channels, [&](int64_t c, auto lanes) HWY_ATTR {
    Vec sums[Pixels];
    std::fill_n(sums, Pixels, bias ? lanes.load(bias + c) : splat(0));
    for (int64_t r = 0; r < row.numRows; ++r) {
      for (int64_t tap = firstTap; tap < lastTap; ++tap) {
        const Vec weight = lanes.load(row.weights[r] + tap * channels + c);
        const float *input = row.rows[r] + (origin + tap * tapStep + c);
        for (int p = 0; p < Pixels; ++p)
          sums[p] = hn::MulAdd(lanes.load(input + p * step), weight, sums[p]);
      }
    }
    for (int p = 0; p < Pixels; ++p) {
      int64_t offset = (x + p) * channels + c;
      lanes.store(clamp(residual ? hn::Add(sums[p], lanes.load(residual + offset)) : sums[p]),
                  output + offset);
    }
  });
}

void depthwise(const DepthwiseRow &row) {
  const int64_t reach = (row.kernelWidth - 1) * row.dilation;
  for (int64_t x = 0; x < row.outputWidth;) {
    const int64_t start = x * row.stride - row.padBefore;
    auto inside = [&](int64_t pixels) {
      return start >= 0 && x + pixels <= row.outputWidth &&
             start + (pixels - 1) * row.stride + reach < row.inputWidth;
    };
    if (inside(6)) {
      runPixels<6>(row, x, 0, row.kernelWidth);
      x += 6;
    } else if (inside(3)) {
      runPixels<3>(row, x, 0, row.kernelWidth);
      x += 3;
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
