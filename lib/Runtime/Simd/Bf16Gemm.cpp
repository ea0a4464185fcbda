// A product that rounds both operands to bf16, and sums in f32.
//
// An instruction takes a few neighbouring terms at once, so a panel holds those side by side for
// each column. The instructions are spelled out, since the targets that are built lack them.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Bf16Gemm.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Staged-inl.h"
#include "model-mlir/Support/Machine.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
namespace bf16 {

using Words = hn::RebindToUnsigned<Tag>;
constexpr int64_t kTerms = 2, kRun = 512;

static HWY_INLINE auto rounded(Vec value) {
  const hn::Rebind<uint16_t, Tag> halves;
  auto result = hn::Zero(halves);
  asm("vcvtneps2bf16 %1, %0" : "=v"(result.raw) : "v"(value.raw));
  return result;
}

static int64_t panelBytes(DType, int64_t depth) { return 2 * kPanel * roundUp(depth, kTerms); }

static void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panel) {
  forPanelRows(matrix, depth, first, count, [&](int64_t k, const Vec(&row)[kVectors]) HWY_ATTR {
    uint32_t *to = static_cast<uint32_t *>(panel) + k / 2 * kPanel;
    for (int v = 0; v < kVectors; ++v, to += kLanes) {
      const auto term = hn::PromoteTo(Words(), rounded(row[v]));
      hn::StoreU(k % 2 ? hn::Or(hn::LoadU(Words(), to), hn::ShiftLeft<16>(term)) : term, Words(),
                 to);
    }
  });
}

/// A row has room for one more vector, so that it is written in whole ones.
static int64_t rowFloats(int64_t depth) { return roundUp(depth + kLanes, 32) / 2; }
static int64_t stagedFloats(int64_t depth) { return kPanel + rowFloats(depth); }

static void stage(const Gemm &p) {
  const hn::Rebind<uint16_t, Tag> halves;
  const int64_t depth = p.terms();
  forStagedTiles(p, [&](int64_t first, int64_t rows, float *staged) HWY_ATTR {
    for (int64_t row = 0; row < rows; ++row) {
      auto *to = reinterpret_cast<uint16_t *>(staged + rows * kPanel + row * rowFloats(depth));
      forTaps(p, first + row, [&](const float *x, int64_t at, int64_t count) HWY_ATTR {
        forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
          hn::StoreU(rounded(lanes.load(x + i)), halves, to + at + i);
        });
      });
      to[depth] = 0;
    }
  });
}

template <int Rows, int Vectors> static void runPass(const Pass &pass) {
  const Tile &tile = pass.tile;
  if (pass.isLast())
    prefetchResult<Rows, Vectors>(tile);
  const float *panel = static_cast<const float *>(pass.terms), *a[Rows];
  Vec sums[Rows][Vectors];
  for (int r = 0; r < Rows; ++r) {
    a[r] = pass.staged + Rows * kPanel + r * rowFloats(pass.depth) + pass.first / 2;
    for (Vec &sum : sums[r])
      sum = splat(0);
  }
  const char *prefetch = tile.prefetch;
  const int64_t step = tile.prefetchStep;
  HWY_UNROLL(2)
  for (int64_t k = 0, end = divideUp(pass.count, kTerms); k < end; ++k, panel += kPanel) {
    for (int i = 0; i < kTerms; ++i, prefetch += step)
      __builtin_prefetch(prefetch, 0, 2);
    Vec b[Vectors];
    loadRow(panel, b);
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      const Vec terms = splat(a[r][k]);
      for (int v = 0; v < Vectors; ++v)
        asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sums[r][v].raw) : "v"(terms.raw), "v"(b[v].raw));
    }
  }
  if (completes(pass, sums))
    storeTile(tile, sums);
}

template <int Vectors>
constexpr PassKernel kPasses[] = {runPass<1, Vectors>, runPass<2, Vectors>, runPass<3, Vectors>,
                                  runPass<4, Vectors>, runPass<5, Vectors>, runPass<6, Vectors>};

static void run(const Gemm &p) {
  static constexpr const PassKernel *kByVectors[] = {kPasses<1>, kPasses<2>, kPasses<3>,
                                                     kPasses<4>};
  runPasses(p, 2 * kPanel, kRun,
            [](const Pass &pass) { return kByVectors[(pass.tile.width - 1) / kLanes]; });
}

constexpr Multiplier kMultiplier = {'B', kRows, panelBytes, pack, stagedFloats, stage, run};

} // namespace bf16

const Multiplier *bf16Multiplier() {
  return processorFeatures().bf16 ? &bf16::kMultiplier : nullptr;
}
#elif HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128
// BFMMLA multiplies two rows of four terms with two columns, so all three go by twos here.
namespace bf16 {

using Shorts = hn::Repartition<uint16_t, Tag>;
constexpr int64_t kTerms = 4, kRun = 512;

/// Four terms of one row or column, and then four of the next.
static HWY_INLINE Vec rounded(Vec first, Vec second) {
  Vec both;
  asm(".arch_extension bf16\n bfcvtn %0.4h, %1.4s\n bfcvtn2 %0.8h, %2.4s"
      : "=&w"(both.raw)
      : "w"(first.raw), "w"(second.raw));
  return both;
}

static int64_t panelBytes(DType, int64_t depth) { return 2 * kPanel * roundUp(depth, kTerms); }

static void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panel) {
  Vec squares[kVectors][kTerms];
  forPanelRows(matrix, depth, first, count, [&](int64_t k, const Vec(&row)[kVectors]) HWY_ATTR {
    for (int v = 0; v < kVectors; ++v) {
      squares[v][k % kTerms] = row[v];
      std::fill(squares[v] + k % kTerms + 1, squares[v] + kTerms, splat(0));
      if (k % kTerms != kTerms - 1 && k != depth - 1)
        continue;
      turnFours(squares[v]);
      float *to = static_cast<float *>(panel) + k / kTerms * 2 * kPanel + 2 * v * kLanes;
      Whole::store(rounded(squares[v][0], squares[v][1]), to);
      Whole::store(rounded(squares[v][2], squares[v][3]), to + kLanes);
    }
  });
}

/// A lone row takes the room of two.
static int64_t stagedFloats(int64_t depth) { return kPanel + roundUp(depth, 16); }

static void stage(const Gemm &p) {
  const int64_t depth = p.terms();
  forStagedTiles(p, [&](int64_t first, int64_t rows, float *tile) HWY_ATTR {
    const int64_t pairs = divideUp(rows, 2);
    auto *staged = reinterpret_cast<uint16_t *>(tile + rows * kPanel);
    auto placeOf = [&](int64_t row, int64_t k) {
      return staged + (k / kTerms * 2 * pairs + row) * kTerms + k % kTerms;
    };
    std::fill_n(placeOf(0, depth / kTerms * kTerms), depth % kTerms ? 2 * pairs * kTerms : 0, 0);
    for (int64_t row = 0; row < rows; ++row) {
      forTaps(p, first + row, [&](const float *x, int64_t at, int64_t count) HWY_ATTR {
        for (int64_t piece = 0; count > 0; x += piece, at += piece, count -= piece) {
          piece = std::min(count, kTerms - at % kTerms);
          const hn::Half<Shorts> half;
          auto copy = [&](auto lanes) HWY_ATTR {
            return hn::LowerHalf(half, hn::BitCast(Shorts(), rounded(lanes.load(x), splat(0))));
          };
          if (HWY_LIKELY(piece == kTerms))
            hn::StoreU(copy(Whole()), half, placeOf(row, at));
          else
            hn::StoreN(copy(Partial{size_t(piece)}), half, placeOf(row, at), piece);
        }
      });
    }
  });
}

template <int Rows> static void runPass(const Pass &pass) {
  constexpr int kPairs = (Rows + 1) / 2;
  const Tile &tile = pass.tile;
  const float *panel = static_cast<const float *>(pass.terms),
              *a = pass.staged + Rows * kPanel + pass.first * kPairs;
  Vec squares[kPairs][2 * kVectors];
  for (auto &row : squares)
    for (Vec &square : row)
      square = splat(0);
  const char *prefetch = tile.prefetch;
  const int64_t step = tile.prefetchStep;
  HWY_UNROLL(1)
  for (int64_t left = pass.count; left > 0;
       left -= kTerms, a += kPairs * kLanes, prefetch += kTerms * step) {
    __builtin_prefetch(prefetch, 0, 2);
    Vec rows[kPairs];
    for (int r = 0; r < kPairs; ++r)
      rows[r] = Whole::load(a + r * kLanes);
    HWY_UNROLL(8)
    for (int v = 0; v < 2 * kVectors; ++v, panel += kLanes) {
      const Vec columns = Whole::load(panel);
      for (int r = 0; r < kPairs; ++r)
        asm volatile(".arch_extension bf16\n bfmmla %0.4s, %1.8h, %2.8h"
                     : "+w"(squares[r][v].raw)
                     : "w"(rows[r].raw), "w"(columns.raw));
    }
  }
  Vec sums[Rows][kVectors];
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r) {
    for (int64_t v = 0; v < kVectors; ++v) {
      const Vec left = squares[r / 2][2 * v], right = squares[r / 2][2 * v + 1];
      sums[r][v] =
          r % 2 ? hn::ConcatUpperUpper(kTag, right, left) : hn::ConcatLowerLower(kTag, right, left);
    }
  }
  if (completes(pass, sums))
    storeTile(tile, sums);
}

static void run(const Gemm &p) {
  static constexpr PassKernel kPasses[] = {runPass<1>, runPass<2>, runPass<3>,
                                           runPass<4>, runPass<5>, runPass<6>};
  runPasses(p, 2 * kPanel, kRun, [](const Pass &) { return kPasses; });
}

constexpr Multiplier kMultiplier = {'B', kRows, panelBytes, pack, stagedFloats, stage, run};

} // namespace bf16

const Multiplier *bf16Multiplier() {
  return processorFeatures().bf16 ? &bf16::kMultiplier : nullptr;
}
#else
const Multiplier *bf16Multiplier() { return nullptr; }
#endif

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(bf16Multiplier);
const Multiplier *bf16Multiplier() { return HWY_DYNAMIC_DISPATCH(bf16Multiplier)(); }

} // namespace model_mlir::simd
#endif
