// The matrix product: a register tile of kRows rows by one panel.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Gemm.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

// AVX2 has 16 vector registers; AVX-512 and NEON have 32. The targets that are never fast take the
// wide tile too, so that any machine can test it.
constexpr int kVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;
constexpr int kRows = 6;
constexpr int64_t kPanel = kVectors * kLanes;

int64_t panelWidth() { return kPanel; }

/// Where a column goes in a panel's row. Two vectors of bf16 interleave, so that a shift and a mask
/// widen them.
static int64_t slotOf(DType type, int64_t column) {
  return type != DType::BF16
             ? column
             : column / (2 * kLanes) * 2 * kLanes + column % kLanes * 2 + column / kLanes % 2;
}

template <typename Word>
static void packPanel(const Matrix &matrix, int64_t depth, int64_t first, int64_t count,
                      Word *panel) {
  const Word *from = static_cast<const Word *>(matrix.data) + first * matrix.columnStride;
  if (count < kPanel)
    std::fill_n(panel, depth * kPanel, Word(0));
  if (matrix.columnStride == 1 && count % kLanes == 0 && matrix.type != DType::BF16) {
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t column = 0; column < count; column += kLanes)
        hwy::CopyBytes<kLanes * sizeof(Word)>(from + k * matrix.rowStride + column,
                                              panel + k * kPanel + column);
    return;
  }
  // Squares of four are turned in registers.
  int64_t turned = 0;
  if constexpr (sizeof(Word) == 4) {
    const hn::FixedTag<Word, 4> four;
    const int64_t stride = matrix.columnStride;
    for (; matrix.rowStride == 1 && depth % 4 == 0 && turned + 16 <= count; turned += 16) {
      for (int64_t k = 0; k < depth; k += 4) {
        for (int64_t column = turned; column < turned + 16; column += 4) {
          auto at = [&](int i)
                        HWY_ATTR { return hn::LoadU(four, from + (column + i) * stride + k); };
          const auto a = hn::InterleaveLower(four, at(0), at(2)),
                     b = hn::InterleaveLower(four, at(1), at(3)),
                     c = hn::InterleaveUpper(four, at(0), at(2)),
                     d = hn::InterleaveUpper(four, at(1), at(3));
          Word *to = panel + k * kPanel + column;
          hn::StoreU(hn::InterleaveLower(four, a, b), four, to);
          hn::StoreU(hn::InterleaveUpper(four, a, b), four, to + kPanel);
          hn::StoreU(hn::InterleaveLower(four, c, d), four, to + 2 * kPanel);
          hn::StoreU(hn::InterleaveUpper(four, c, d), four, to + 3 * kPanel);
        }
      }
    }
  }
  // In blocks of rows, so that both sides stay in the first cache.
  constexpr int64_t kBlock = 64;
  for (int64_t begin = 0; begin < depth; begin += kBlock) {
    for (int64_t column = turned; column < count; ++column) {
      const Word *source = from + column * matrix.columnStride;
      Word *target = panel + slotOf(matrix.type, column);
      for (int64_t k = begin, end = std::min(depth, begin + kBlock); k < end; ++k)
        target[k * kPanel] = source[k * matrix.rowStride];
    }
  }
}

void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panels) {
  for (int64_t done = 0; done < count; done += kPanel) {
    int64_t width = std::min(kPanel, count - done);
    if (matrix.type == DType::F32)
      packPanel(matrix, depth, first + done, width, static_cast<float *>(panels) + done * depth);
    else
      packPanel(matrix, depth, first + done, width, static_cast<uint16_t *>(panels) + done * depth);
  }
}

template <int Vectors> static HWY_INLINE void loadRow(const float *row, Vec (&b)[Vectors]) {
  for (int v = 0; v < Vectors; ++v)
    b[v] = hn::LoadU(kTag, row + v * kLanes);
}

static HWY_INLINE void loadRow(const hwy::bfloat16_t *row, Vec (&b)[kVectors]) {
  const hn::RebindToUnsigned<Tag> words;
  for (int v = 0; v < kVectors; v += 2) {
    auto pairs = hn::LoadU(words, reinterpret_cast<const uint32_t *>(row + v * kLanes));
    b[v] = hn::BitCast(kTag, hn::ShiftLeft<16>(pairs));
    b[v + 1] = hn::BitCast(kTag, hn::And(pairs, hn::Set(words, 0xFFFF0000)));
  }
}

static HWY_INLINE void loadRow(const hwy::float16_t *row, Vec (&b)[kVectors]) {
  for (int v = 0; v < kVectors; ++v)
    b[v] = hn::PromoteTo(kTag, hn::LoadU(hn::Rebind<hwy::float16_t, Tag>(), row + v * kLanes));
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
static HWY_INLINE void store(const Tile &tile, Vec (&sums)[Rows][Vectors], int v, Lanes lanes) {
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

/// Adds `depth` terms, from each of `offsets` in each row on, to `totals`, or with `first` starts
/// them.
template <typename Weight, int Rows, int Vectors, size_t Extent>
static HWY_INLINE void accumulate(const float *const (&rows)[Rows],
                                  std::span<const int64_t, Extent> offsets, const Weight *panel,
                                  int64_t depth, const char *prefetch, int64_t prefetchStep,
                                  Vec (&totals)[Rows][Vectors], bool first) {
  // Few rows give too few independent sums to hide latency, so the depth is split between more.
  constexpr int kSplit = std::clamp(8 / (Rows * Vectors), 1, 4);
  constexpr int kUnroll = 4;
  // Two tiles must be able to ask for all of the next panel. One or two rows read so quickly that
  // more requests only slow the hardware's own.
  constexpr int kFetches = Rows < 3 ? 1 : std::max<int>(kPanel * sizeof(Weight) / 128, 1);
  Vec sums[kSplit][Rows][Vectors];
  for (auto &part : sums)
    for (auto &row : part)
      for (Vec &sum : row)
        sum = splat(0);
  const float *a[Rows];
  std::copy_n(rows, Rows, a);
  auto step = [&](int64_t k, Vec(&into)[Rows][Vectors]) HWY_ATTR {
    Vec b[Vectors];
    loadRow(panel, b);
    panel += kPanel;
    for (int r = 0; r < Rows; ++r)
      for (int v = 0; v < Vectors; ++v)
        into[r][v] = mulAdd(splat(a[r][k]), b[v], into[r][v]);
  };
  for (const int64_t offset : offsets) {
    int64_t k = offset;
    for (const int64_t end = offset + depth / kUnroll * kUnroll; k != end; k += kUnroll) {
      HWY_UNROLL(4)
      for (int i = 0; i < kUnroll; ++i) {
        for (int line = 0; line < kFetches; ++line)
          __builtin_prefetch(prefetch + i * prefetchStep + line * 64, 0, 2);
        step(k + i, sums[i % kSplit]);
      }
      prefetch += kUnroll * prefetchStep;
    }
    for (; k < offset + depth; ++k)
      step(k, sums[0]);
  }
  for (int r = 0; r < Rows; ++r) {
    for (int v = 0; v < Vectors; ++v) {
      for (int part = 1; part < kSplit; ++part)
        sums[0][r][v] = hn::Add(sums[0][r][v], sums[part][r][v]);
      totals[r][v] = first ? sums[0][r][v] : hn::Add(totals[r][v], sums[0][r][v]);
    }
  }
}

/// Inlined into a loop over runs, accumulate has too few registers left.
template <typename Weight, int Rows, int Vectors>
static HWY_NOINLINE void accumulateApart(const float *const (&rows)[Rows], int64_t offset,
                                         const Weight *panel, int64_t depth, const char *prefetch,
                                         int64_t prefetchStep, Vec (&totals)[Rows][Vectors],
                                         bool first) {
  accumulate(rows, std::span<const int64_t, 1>(&offset, 1), panel, depth, prefetch, prefetchStep,
             totals, first);
}

template <int Rows, int Vectors>
static HWY_INLINE void storeTile(const Tile &tile, Vec (&totals)[Rows][Vectors]) {
  HWY_UNROLL(4)
  for (int v = 0; v < Vectors; ++v) {
    int64_t left = tile.width - v * kLanes;
    if (HWY_LIKELY(left >= kLanes))
      store(tile, totals, v, Whole());
    else if (left > 0)
      store(tile, totals, v, Partial{size_t(left)});
  }
}

template <typename Weight, int Rows, int Vectors> static void runTile(const Tile &tile) {
  // Rounding errors grow with the length of a sum, so runs of this many terms are totalled apart.
  constexpr int64_t kRun = Rows == 1 ? 1024 : 256;
  const Gemm &p = tile.problem;
  const float *rows[Rows];
  for (int r = 0; r < Rows; ++r) {
    rows[r] = p.a + (p.rowOffsets ? p.rowOffsets[tile.row + r] : (tile.row + r) * p.aStride);
    // The tile's own memory is strided, which hardware does not foresee.
    for (int64_t line = 0; line < Vectors * kLanes; line += 16) {
      const int64_t offset = (tile.row + r) * p.cStride + tile.column + line;
      __builtin_prefetch(p.c + offset, 1);
      if (p.epilogue.residual)
        __builtin_prefetch(p.epilogue.residual + offset);
    }
  }
  if constexpr (Rows == kRows && std::is_same_v<Weight, float>) {
    // A shallow product is over quickly, so its sums must stay in registers.
    if (p.depth * p.taps < kRun) {
      static constexpr int64_t kStart = 0;
      Vec sums[Rows][Vectors];
      accumulate(rows, std::span(p.tapOffsets ? p.tapOffsets : &kStart, p.taps),
                 static_cast<const Weight *>(tile.panel), p.depth, tile.prefetch, tile.prefetchStep,
                 sums, true);
      return storeTile(tile, sums);
    }
  }
  Vec totals[Rows][Vectors];
  int64_t tap = 0, k = 0, done = 0;
  do {
    const int64_t count = p.depth - k < kRun * 3 / 2 ? p.depth - k : kRun;
    accumulateApart(rows, k + (p.tapOffsets ? p.tapOffsets[tap] : 0),
                    static_cast<const Weight *>(tile.panel) + done * kPanel, count,
                    tile.prefetch + done * tile.prefetchStep, tile.prefetchStep, totals, done == 0);
    done += count;
    k = k + count == p.depth ? 0 : k + count;
    tap += k == 0;
  } while (tap < p.taps);
  storeTile(tile, totals);
}

using TileKernel = void (*)(const Tile &);

/// The last panel's tiles have only the vectors that its columns fill.
template <typename Weight, int Vectors = kVectors>
static const TileKernel *tilesFor(int64_t columns) {
  if constexpr (Vectors > 1 && std::is_same_v<Weight, float>)
    if (columns <= (Vectors - 1) * kLanes)
      return tilesFor<Weight, Vectors - 1>(columns);
  static constexpr TileKernel kTiles[kRows] = {
      runTile<Weight, 1, Vectors>, runTile<Weight, 2, Vectors>, runTile<Weight, 3, Vectors>,
      runTile<Weight, 4, Vectors>, runTile<Weight, 5, Vectors>, runTile<Weight, 6, Vectors>};
  return kTiles;
}

template <typename Weight> static void runPanels(const Gemm &p) {
  constexpr int64_t kRowBytes = kPanel * sizeof(Weight), kLookAhead = 2048;
  const int64_t depth = p.depth * p.taps, tiles = divideUp(p.rows, kRows);
  // A dense result that stays in the cache is activated in one long loop, and others by panels.
  constexpr int64_t kCachedFloats = 32 << 10;
  const bool activates = p.epilogue.activation != Activation::None,
             atOnce = p.cStride == p.columns && p.rows * p.columns <= kCachedFloats;
  Tile tile{p,       StoreClamp(p.epilogue),
            0,       0,
            0,       nullptr,
            nullptr, p.prefetches ? divideUp(kRowBytes, tiles) : 0};
  for (; tile.column < p.columns; tile.column += kPanel) {
    const char *panel =
        static_cast<const char *>(p.panels) + tile.column * depth * int64_t(sizeof(Weight));
    tile.panel = panel;
    tile.width = std::min(kPanel, p.columns - tile.column);
    const TileKernel *kernels = tilesFor<Weight>(tile.width);
    tile.prefetch = panel + (tiles == 1 ? kLookAhead : depth * kRowBytes);
    for (tile.row = 0; tile.row < p.rows; tile.prefetch += depth * tile.prefetchStep) {
      // Two tiles of four are quicker than one of six and one of two.
      int64_t left = p.rows - tile.row;
      int64_t rows = left <= kRows ? left : left < kRows + 4 ? (left + 1) / 2 : kRows;
      kernels[rows - 1](tile);
      tile.row += rows;
    }
    if (activates && !atOnce)
      activateRows(p.c + tile.column, p.c + tile.column, p.rows, p.cStride, tile.width, p.epilogue);
  }
  if (activates && atOnce)
    activateRows(p.c, p.c, p.rows, p.cStride, p.columns, p.epilogue);
}

void gemm(const Gemm &problem) {
  if (problem.panelType == DType::F32)
    runPanels<float>(problem);
  else if (problem.panelType == DType::BF16)
    runPanels<hwy::bfloat16_t>(problem);
  else
    runPanels<hwy::float16_t>(problem);
}

int64_t spinFma(int64_t rounds) {
  constexpr int kChains = 12;
  Vec sums[kChains];
  for (int i = 0; i < kChains; ++i)
    sums[i] = splat(float(i));
  const Vec factor = splat(1 / float(rounds));
  for (int64_t round = 0; round < rounds; ++round)
    for (Vec &sum : sums)
      sum = mulAdd(sum, factor, factor);
  for (int i = 1; i < kChains; ++i)
    sums[0] = hn::Add(sums[0], sums[i]);
  return std::isnan(hn::ReduceSum(kTag, sums[0])) ? 0 : rounds * kChains * kLanes * 2;
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(panelWidth);
int64_t panelWidth() { return HWY_DYNAMIC_DISPATCH(panelWidth)(); }

HWY_EXPORT(pack);
void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panels) {
  HWY_DYNAMIC_DISPATCH(pack)(matrix, depth, first, count, panels);
}

HWY_EXPORT(spinFma);
int64_t spinFma(int64_t rounds) { return HWY_DYNAMIC_DISPATCH(spinFma)(rounds); }

HWY_EXPORT(gemm);
void gemm(const Gemm &problem) { HWY_DYNAMIC_DISPATCH(gemm)(problem); }

} // namespace model_mlir::simd
#endif
