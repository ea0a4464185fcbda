// The matrix product: a register tile of kRows rows by one panel.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Gemm.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

/// Arm multiplies by a lane, so one load of a row serves four terms. That leaves no register for
/// widening.
template <typename Weight>
constexpr bool kByLanes =
    HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128 && std::is_same_v<Weight, float>;

template <int Split, int Rows, int Vectors>
static HWY_INLINE void addByLanes(const float *const (&a)[Rows], int64_t k, const float *panel,
                                  Vec (&sums)[Split][Rows][Vectors]) {
  Vec terms[Rows];
  for (int r = 0; r < Rows; ++r)
    terms[r] = Whole::load(a[r] + k);
  auto add = [&]<int Lane>() HWY_ATTR {
    for (int v = 0; v < Vectors; ++v) {
      const Vec b = Whole::load(panel + Lane * kPanel + v * kLanes);
      for (int r = 0; r < Rows; ++r)
        sums[Lane % Split][r][v] =
            mulAdd(b, hn::Broadcast<Lane>(terms[r]), sums[Lane % Split][r][v]);
    }
  };
  add.template operator()<0>();
  add.template operator()<1>();
  add.template operator()<2>();
  add.template operator()<3>();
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
      if constexpr (kByLanes<Weight>) {
        __builtin_prefetch(prefetch, 0, 2);
        prefetch += kUnroll * prefetchStep;
        addByLanes(a, k, std::exchange(panel, panel + kUnroll * kPanel), sums);
        continue;
      }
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

template <typename Weight, int Rows, int Vectors> static void runTile(const Tile &tile) {
  // Rounding errors grow with the length of a sum, so runs of this many terms are totalled apart.
  constexpr int64_t kRun = Rows == 1 ? 1024 : 256;
  const Gemm &p = tile.problem;
  const float *rows[Rows];
  for (int r = 0; r < Rows; ++r)
    rows[r] = p.row(tile.row + r);
  prefetchResult<Rows, Vectors>(tile);
  if constexpr (Rows == kRows && std::is_same_v<Weight, float>) {
    // A shallow product is over quickly, so its sums must stay in registers.
    if (p.depth * p.taps < kRun && !p.columnScales) {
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
  for (int v = 0; v < Vectors && p.columnScales; ++v)
    for (int r = 0; r < Rows; ++r)
      totals[r][v] = hn::Mul(totals[r][v], Whole::load(p.columnScales + tile.column + v * kLanes));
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
  Tile tile{p,       StoreClamp(p.epilogue),
            0,       0,
            0,       nullptr,
            nullptr, p.prefetches ? divideUp(kRowBytes, tiles) : 0};
  forPanels(p, [&](int64_t column) HWY_ATTR {
    tile.column = column;
    const char *panel =
        static_cast<const char *>(p.panels) + tile.column * depth * int64_t(sizeof(Weight));
    tile.panel = panel;
    tile.width = std::min(kPanel, p.columns - tile.column);
    const TileKernel *kernels = tilesFor<Weight>(tile.width);
    tile.prefetch = panel + (tiles == 1 ? kLookAhead : depth * kRowBytes);
    for (tile.row = 0; tile.row < p.rows; tile.prefetch += depth * tile.prefetchStep) {
      const int64_t rows = nextRows(p.rows - tile.row, kRows);
      kernels[rows - 1](tile);
      tile.row += rows;
    }
  });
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

HWY_EXPORT(spinFma);
int64_t spinFma(int64_t rounds) { return HWY_DYNAMIC_DISPATCH(spinFma)(rounds); }

HWY_EXPORT(gemm);
void gemm(const Gemm &problem) { HWY_DYNAMIC_DISPATCH(gemm)(problem); }

} // namespace model_mlir::simd
#endif
