// The data transforms of Winograd's convolutions, across channels.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Winograd.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

constexpr float kA = kWinogradPoints[0], kB = kWinogradPoints[1];

static HWY_INLINE Vec fma(float factor, Vec x, Vec addend) {
  return mulAdd(splat(factor), x, addend);
}

// Each row is the polynomial that vanishes at every point but its own, in the order 0, a, -a, b, -b
// and infinity. F(2x2, 3x3) has 0, 1, -1 and infinity.
static HWY_INLINE void toPoints(Vec (&d)[4]) {
  const Vec d1 = d[1], d2 = d[2];
  d[0] = hn::Sub(d2, d[0]);
  d[1] = hn::Add(d2, d1);
  d[2] = hn::Sub(d2, d1);
  d[3] = hn::Sub(d[3], d1);
}

static HWY_INLINE void toPoints(Vec (&d)[6]) {
  const Vec evenA = fma(-kB * kB, d[2], d[4]), oddA = fma(-kB * kB, d[1], d[3]);
  const Vec evenB = fma(-kA * kA, d[2], d[4]), oddB = fma(-kA * kA, d[1], d[3]);
  d[0] = fma(kA * kA * kB * kB, d[0], fma(-kA * kA - kB * kB, d[2], d[4]));
  d[5] = fma(kA * kA * kB * kB, d[1], fma(-kA * kA - kB * kB, d[3], d[5]));
  d[1] = fma(kA, oddA, evenA);
  d[2] = fma(-kA, oddA, evenA);
  d[3] = fma(kB, oddB, evenB);
  d[4] = fma(-kB, oddB, evenB);
}

// The outputs replace the first entries.
static HWY_INLINE void fromPoints(Vec (&m)[4]) {
  m[0] = hn::Add(m[0], hn::Add(m[1], m[2]));
  m[1] = hn::Add(m[3], hn::Sub(m[1], m[2]));
}

static HWY_INLINE void fromPoints(Vec (&m)[6]) {
  const Vec evenA = hn::Add(m[1], m[2]), oddA = hn::Sub(m[1], m[2]), evenB = hn::Add(m[3], m[4]),
            oddB = hn::Sub(m[3], m[4]);
  m[0] = hn::Add(m[0], hn::Add(evenA, evenB));
  m[1] = fma(kA, oddA, hn::Mul(splat(kB), oddB));
  m[2] = fma(kA * kA, evenA, hn::Mul(splat(kB * kB), evenB));
  m[3] = fma(kA * kA * kA, oddA, fma(kB * kB * kB, oddB, m[5]));
}

template <int Side>
static void transformInput(const float *const *pixels, int64_t channels, float *points,
                           int64_t stride) {
  forVectors(channels, [&](int64_t c, auto lanes) HWY_ATTR {
    Vec grid[Side][Side], line[Side];
    for (int y = 0; y < Side; ++y) {
      for (int x = 0; x < Side; ++x)
        grid[y][x] = lanes.load(pixels[y * Side + x] + c);
      toPoints(grid[y]);
    }
    for (int x = 0; x < Side; ++x) {
      for (int y = 0; y < Side; ++y)
        line[y] = grid[y][x];
      toPoints(line);
      for (int y = 0; y < Side; ++y)
        lanes.store(line[y], points + (y * Side + x) * stride + c);
    }
  });
}

template <int Side> static bool transformOutput(const WinogradOutput &tile) {
  const StoreClamp clamp(tile.epilogue);
  const float *bias = tile.epilogue.bias, *residual = tile.epilogue.residual, *points = tile.points;
  const int64_t channels = tile.channels, stride = tile.pointStride, rowStride = tile.rowStride,
                pixelStride = tile.pixelStride, rows = tile.rows, columns = tile.columns;
  float *output = tile.output;
  Vec total = splat(0);
  forVectors(channels, [&](int64_t c, auto lanes) HWY_ATTR {
    Vec grid[Side - 2][Side], line[Side];
    for (int x = 0; x < Side; ++x) {
      for (int y = 0; y < Side; ++y)
        line[y] = lanes.load(points + (y * Side + x) * stride + c);
      fromPoints(line);
      for (int y = 0; y < Side - 2; ++y)
        grid[y][x] = line[y];
    }
    const Vec shift = bias ? lanes.load(bias + c) : splat(0);
    for (int y = 0; y < Side - 2 && y < rows; ++y) {
      fromPoints(grid[y]);
      // Between them, the first and the last of a row take in all its points.
      total = hn::Add(total, hn::Add(grid[y][0], grid[y][Side - 3]));
      for (int x = 0; x < Side - 2 && x < columns; ++x) {
        const int64_t offset = y * rowStride + x * pixelStride + c;
        const Vec value = hn::Add(grid[y][x], shift);
        lanes.store(clamp(residual ? hn::Add(value, lanes.load(residual + offset)) : value),
                    output + offset);
      }
    }
  });
  if (tile.epilogue.activation != Activation::None && pixelStride == channels)
    activateRows(output, output, rows, rowStride, columns * channels, tile.epilogue);
  else if (tile.epilogue.activation != Activation::None)
    for (float *row = output; row < output + rows * rowStride; row += rowStride)
      activateRows(row, row, columns, pixelStride, channels, tile.epilogue);
  return hn::AllTrue(kTag, hn::IsFinite(total));
}

template <int Inputs, int Outputs> static bool mix(const Mixing &m) {
  const float *from[Inputs], *factors = m.factors, *bias = m.epilogue.bias,
                             *residual = m.epilogue.residual;
  std::copy_n(m.from, Inputs, from);
  const StoreClamp clamp(m.epilogue);
  const int64_t kept = m.kept, stride = m.stride;
  float *to = m.to;
  Vec total = splat(0);
  forVectors(m.channels, [&](int64_t c, auto lanes) HWY_ATTR {
    Vec x[Inputs];
    for (int i = 0; i < Inputs; ++i)
      x[i] = lanes.load(from[i] + c);
    HWY_UNROLL(8)
    for (int row = 0; row < Outputs; ++row) {
      Vec sum = hn::Mul(splat(factors[row * Inputs]), x[0]);
      for (int i = 1; i < Inputs; ++i)
        sum = mulAdd(splat(factors[row * Inputs + i]), x[i], sum);
      if constexpr (Outputs != Inputs) {
        if (row == kept)
          break;
        total = hn::Add(total, sum);
        sum = bias ? hn::Add(sum, lanes.load(bias + c)) : sum;
        sum = clamp(residual ? hn::Add(sum, lanes.load(residual + row * stride + c)) : sum);
      }
      lanes.store(sum, to + row * stride + c);
    }
  });
  if (m.epilogue.activation != Activation::None)
    activateRows(to, to, kept, stride, m.channels, m.epilogue);
  return hn::AllTrue(kTag, hn::IsFinite(total));
}

bool mixRows(const Mixing &mixing) {
  static constexpr bool (*kKernels[][2])(const Mixing &) = {{mix<6, 6>, mix<6, kLineStep>},
                                                            {mix<7, 7>, mix<7, kLineStep>},
                                                            {mix<8, 8>, mix<8, kLineStep>}};
  return kKernels[mixing.points - 6][mixing.kept != mixing.points](mixing);
}

void winogradInput(int side, const float *const *pixels, int64_t channels, float *points,
                   int64_t pointStride) {
  (side == 4 ? transformInput<4> : transformInput<6>)(pixels, channels, points, pointStride);
}

bool winogradOutput(int side, const WinogradOutput &tile) {
  return (side == 4 ? transformOutput<4> : transformOutput<6>)(tile);
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(winogradInput);
void winogradInput(int side, const float *const *pixels, int64_t channels, float *points,
                   int64_t pointStride) {
  HWY_DYNAMIC_DISPATCH(winogradInput)(side, pixels, channels, points, pointStride);
}

HWY_EXPORT(winogradOutput);
bool winogradOutput(int side, const WinogradOutput &tile) {
  return HWY_DYNAMIC_DISPATCH(winogradOutput)(side, tile);
}

HWY_EXPORT(mixRows);
bool mixRows(const Mixing &mixing) { return HWY_DYNAMIC_DISPATCH(mixRows)(mixing); }

} // namespace model_mlir::simd
#endif
