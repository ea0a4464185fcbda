// The loops of a product whose left operand has been copied into a form of its own. Highway
// includes this once for each target.

#if defined(MODEL_MLIR_SIMD_STAGED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MODEL_MLIR_SIMD_STAGED_INL_H
#undef MODEL_MLIR_SIMD_STAGED_INL_H
#else
#define MODEL_MLIR_SIMD_STAGED_INL_H
#endif

#include "Simd/Tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

/// A tile's part of one run of the depth.
struct Pass {
  Tile tile;
  /// The run's terms, of `depth` in all.
  int64_t first, count, depth;
  /// Where they start in the panel.
  const void *terms;
  /// The tile's rows as they were staged, which start with kPanel floats each for the sums so far.
  float *staged;

  bool isLast() const { return first + count == depth; }
};

/// Adds the earlier runs' sums, and gives true if these are the last. Otherwise it keeps them.
template <int Rows, int Vectors>
HWY_INLINE bool completes(const Pass &pass, Vec (&sums)[Rows][Vectors]) {
  float *kept = pass.staged;
  if (pass.first) {
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r)
      for (int v = 0; v < Vectors; ++v)
        sums[r][v] = hn::Add(sums[r][v], Whole::load(kept + r * kPanel + v * kLanes));
  }
  if (pass.isLast())
    return true;
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r)
    for (int v = 0; v < Vectors; ++v)
      Whole::store(sums[r][v], kept + r * kPanel + v * kLanes);
  return false;
}

using PassKernel = void (*)(const Pass &);

/// A run of a panel stays in the cache while all the rows pass over it, and meanwhile the next is
/// fetched. `termBytes` is what one term takes in a panel. `begin(pass)` gives a run's kernels, by
/// their rows from 1.
template <typename Begin>
HWY_INLINE void runPasses(const Gemm &p, int64_t termBytes, int64_t run, const Begin &begin) {
  const Multiplier &m = *p.multiplier;
  const int64_t depth = p.terms(), tiles = divideUp(p.rows, m.tileRows),
                perRow = m.stagedFloats(depth), panelBytes = m.panelBytes(p.panelType, depth);
  constexpr int64_t kLookAhead = 2048;
  Pass pass{{p, StoreClamp(p.epilogue), 0, 0, 0, nullptr, nullptr,
             p.prefetches ? divideUp(termBytes, tiles) : 0},
            0,
            0,
            depth,
            nullptr,
            nullptr};
  Tile &tile = pass.tile;
  forPanels(p, [&](int64_t column) HWY_ATTR {
    const char *panel = static_cast<const char *>(p.panels) + column / kPanel * panelBytes;
    tile.panel = panel;
    tile.column = column;
    tile.width = std::min(kPanel, p.columns - column);
    pass.first = 0;
    do {
      pass.count = depth - pass.first < run * 3 / 2 ? depth - pass.first : run;
      pass.terms = panel + pass.first * termBytes;
      const PassKernel *kernels = begin(pass);
      tile.prefetch =
          panel + pass.first * termBytes + (tiles == 1 ? kLookAhead : pass.count * termBytes);
      for (tile.row = 0; tile.row < p.rows; tile.prefetch += pass.count * tile.prefetchStep) {
        const int64_t rows = nextRows(p.rows - tile.row, m.tileRows);
        pass.staged = p.staged + tile.row * perRow;
        kernels[rows - 1](pass);
        tile.row += rows;
      }
      pass.first += pass.count;
    } while (pass.first < depth);
  });
}

/// Calls `visit(row, rows, staged)` for each tile.
template <typename Visit> HWY_INLINE void forStagedTiles(const Gemm &p, const Visit &visit) {
  const int64_t perRow = p.multiplier->stagedFloats(p.terms());
  for (int64_t row = 0, rows = 0; row < p.rows; row += rows) {
    rows = nextRows(p.rows - row, p.multiplier->tileRows);
    visit(row, rows, p.staged + row * perRow);
  }
}

/// Calls `visit(x, at, count)` for each tap of a row, which is terms [at, at + count).
template <typename Visit> HWY_INLINE void forTaps(const Gemm &p, int64_t row, const Visit &visit) {
  const float *x = p.row(row);
  const int64_t depth = p.depth;
  for (int64_t tap = 0; tap < p.taps; ++tap)
    visit(x + (p.tapOffsets ? p.tapOffsets[tap] : 0), tap * depth, depth);
}

/// Packs a panel as `pack` does, a few rows at a time, and gives each row in f32 to
/// `visit(term, row)`.
template <typename Visit>
HWY_INLINE void forPanelRows(const Matrix &matrix, int64_t depth, int64_t first, int64_t count,
                             const Visit &visit) {
  constexpr int64_t kChunk = 64;
  HWY_ALIGN_MAX float chunk[kChunk * kPanel];
  auto widen = [&]<typename Weight>(const Weight *rows, int64_t start, int64_t terms) HWY_ATTR {
    for (int64_t k = 0; k < terms; ++k) {
      Vec row[kVectors];
      loadRow(rows + k * kPanel, row);
      visit(start + k, row);
    }
  };
  for (int64_t start = 0; start < depth; start += kChunk) {
    const int64_t terms = std::min(kChunk, depth - start);
    simd::pack(matrix.from(start), terms, first, count, chunk);
    if (matrix.type == DType::F32)
      widen(chunk, start, terms);
    else if (matrix.type == DType::BF16)
      widen(reinterpret_cast<const hwy::bfloat16_t *>(chunk), start, terms);
    else
      widen(reinterpret_cast<const hwy::float16_t *>(chunk), start, terms);
  }
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
