// What all matrix products share: the panels, and how a tile is stored. Highway includes this once
// for each target.

#if defined(MODEL_MLIR_SIMD_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MODEL_MLIR_SIMD_TILE_INL_H
#undef MODEL_MLIR_SIMD_TILE_INL_H
#else
#define MODEL_MLIR_SIMD_TILE_INL_H
#endif

#include "Simd/Math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

constexpr int kRows = 6;

template <int Vectors> HWY_INLINE void loadRow(const float *row, Vec (&b)[Vectors]) {
  for (int v = 0; v < Vectors; ++v)
    b[v] = hn::LoadU(kTag, row + v * kLanes);
}

HWY_INLINE void loadRow(const hwy::bfloat16_t *row, Vec (&b)[kVectors]) {
  const hn::RebindToUnsigned<Tag> words;
  for (int v = 0; v < kVectors; v += 2) {
    auto pairs = hn::LoadU(words, reinterpret_cast<const uint32_t *>(row + v * kLanes));
    b[v] = hn::BitCast(kTag, hn::ShiftLeft<16>(pairs));
    b[v + 1] = hn::BitCast(kTag, hn::And(pairs, hn::Set(words, 0xFFFF0000)));
  }
}

HWY_INLINE void loadRow(const hwy::float16_t *row, Vec (&b)[kVectors]) {
  for (int v = 0; v < kVectors; ++v)
    b[v] = Whole::load(row + v * kLanes);
}

/// One tile's part of the problem.
struct Tile {
  const Gemm &problem;
  StoreClamp clamp;
  int64_t row, column, width;
  const void *panel;
  /// While a panel is in use its tiles fetch the next, `prefetchStep` bytes for each row of it.
  const char *prefetch;
  int64_t prefetchStep;
};

template <int Rows, int Vectors, typename Lanes>
HWY_INLINE void store(const Tile &tile, Vec (&sums)[Rows][Vectors], int v, Lanes lanes) {
  const Gemm &p = tile.problem;
  const int64_t column = tile.column + v * kLanes, stride = p.cStride,
                offset = tile.row * stride + column;
  const Vec bias = p.epilogue.bias ? lanes.load(p.epilogue.bias + column) : splat(0);
  const Vec min = splat(tile.clamp.min), max = splat(tile.clamp.max);
  const float *residual = p.epilogue.residual;
  float *c = p.c + offset;
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r) {
    Vec value = hn::Add(sums[r][v], bias);
    if (residual)
      value = hn::Add(value, lanes.load(residual + offset + r * stride));
    lanes.store(clamp(value, min, max), c + r * stride);
  }
}

template <int Rows, int Vectors>
HWY_INLINE void storeTile(const Tile &tile, Vec (&totals)[Rows][Vectors]) {
  HWY_UNROLL(4)
  for (int v = 0; v < Vectors; ++v) {
    int64_t left = tile.width - v * kLanes;
    if (HWY_LIKELY(left >= kLanes))
      store(tile, totals, v, Whole());
    else if (left > 0)
      store(tile, totals, v, Partial{size_t(left)});
  }
}

/// The tile's own memory is strided, which hardware does not foresee.
template <int Rows, int Vectors> HWY_INLINE void prefetchResult(const Tile &tile) {
  const Gemm &p = tile.problem;
  for (int r = 0; r < Rows; ++r) {
    for (int64_t line = 0; line < Vectors * kLanes; line += 16) {
      const int64_t offset = (tile.row + r) * p.cStride + tile.column + line;
      __builtin_prefetch(p.c + offset, 1);
      if (p.epilogue.residual)
        __builtin_prefetch(p.epilogue.residual + offset);
    }
  }
}

/// Calls `visit(column)` for each panel, and applies the epilogue's activation to what it stores.
template <typename Visit> HWY_INLINE void forPanels(const Gemm &p, const Visit &visit) {
  // A dense result that stays in the cache is activated in one long loop, and others by panels.
  constexpr int64_t kCachedFloats = 32 << 10;
  const bool activates = p.epilogue.activation != Activation::None,
             atOnce = p.cStride == p.columns && p.rows * p.columns <= kCachedFloats;
  for (int64_t column = 0; column < p.columns; column += kPanel) {
    visit(column);
    if (activates && !atOnce)
      activateRows(p.c + column, p.c + column, p.rows, p.cStride,
                   std::min(kPanel, p.columns - column), p.epilogue);
  }
  if (activates && atOnce)
    activateRows(p.c, p.c, p.rows, p.cStride, p.columns, p.epilogue);
}

/// The rows of the next tile. Two tiles of four are quicker than one of six and one of two.
constexpr int64_t nextRows(int64_t left, int64_t most) {
  return left > most * (most - 1) ? most : divideUp(left, divideUp(left, most));
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
