// A product in Arm's arithmetic on f16, which has twice the lanes.
//
// Each row and column is first scaled by a power of two, so that nothing overflows and little is
// subnormal. Short runs are summed in f16, and their totals in f32.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/F16Gemm.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Staged-inl.h"
#include "model-mlir/Support/Machine.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

#if HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128
namespace f16 {

constexpr int kTileRows = 8;
/// With terms under 16, a sum of kShortRun products is under 2^14.
constexpr int64_t kShortRun = 64, kRun = 8 * kShortRun;
constexpr int kTopExponent = 4;

/// A power of two that brings the greatest size under 16, unless that is extreme or not finite.
static float scaleFor(float greatest) {
  int exponent = 0;
  std::frexp(greatest, &exponent);
  return std::isfinite(greatest) ? std::ldexp(1.0F, std::clamp(kTopExponent - exponent, -125, 125))
                                 : 1;
}

static HWY_INLINE void storeHalves(Vec value, hwy::float16_t *to) {
  hn::StoreU(hn::DemoteTo(Halves(), value), Halves(), to);
}

/// A panel starts with the inverse of each column's scale.
constexpr int64_t kScaleBytes = kPanel * sizeof(float);
static int64_t panelBytes(DType, int64_t depth) {
  return kScaleBytes + 2 * kPanel * roundUp(depth, 2);
}

static void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panel) {
  float scales[kPanel] = {};
  forPanelRows(matrix, depth, first, count, [&](int64_t, const Vec(&row)[kVectors]) HWY_ATTR {
    for (int v = 0; v < kVectors; ++v)
      Whole::store(hn::Max(hn::Abs(row[v]), Whole::load(scales + v * kLanes)), scales + v * kLanes);
  });
  auto *inverses = static_cast<float *>(panel);
  for (int64_t i = 0; i < kPanel; ++i) {
    scales[i] = scaleFor(scales[i]);
    inverses[i] = 1 / scales[i];
  }
  auto *terms = reinterpret_cast<hwy::float16_t *>(inverses + kPanel);
  forPanelRows(matrix, depth, first, count, [&](int64_t k, const Vec(&row)[kVectors]) HWY_ATTR {
    for (int v = 0; v < kVectors; ++v)
      storeHalves(hn::Mul(row[v], Whole::load(scales + v * kLanes)),
                  terms + k * kPanel + v * kLanes);
  });
}

/// After a tile's sums come its rows' inverse scales, and then a vector of all rows for each term.
/// So a lone row takes as much room as eight.
static int64_t stagedFloats(int64_t depth) { return kPanel + roundUp(4 * depth + kTileRows, 16); }

static void stage(const Gemm &p) {
  forStagedTiles(p, [&](int64_t first, int64_t rows, float *tile) HWY_ATTR {
    float *inverses = tile + rows * kPanel, scales[kTileRows];
    const float *x[kTileRows];
    for (int64_t r = 0; r < kTileRows; ++r) {
      x[r] = p.row(first + std::min(r, rows - 1));
      Vec greatest = splat(0);
      if (r < rows)
        forTaps(p, first + r, [&](const float *terms, int64_t, int64_t count) HWY_ATTR {
          forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
            greatest = hn::Max(hn::Abs(lanes.load(terms + i)), greatest);
          });
        });
      scales[r] = r < rows ? scaleFor(hn::ReduceMax(kTag, greatest)) : scales[r - 1];
      inverses[r] = 1 / scales[r];
    }
    auto *staged = reinterpret_cast<hwy::float16_t *>(inverses + kTileRows);
    forTaps(p, first, [&](const float *terms, int64_t at, int64_t count) HWY_ATTR {
      forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
        for (int top = 0; top < rows; top += 4) {
          Vec square[4];
          for (int r = 0; r < 4; ++r)
            square[r] = lanes.load(x[top + r] + (terms - x[0]) + i);
          turnFours(square);
          for (int64_t k = 0; k < std::min<int64_t>(4, count - i); ++k)
            storeHalves(hn::Mul(square[k], Whole::load(scales + top)),
                        staged + (at + i + k) * kTileRows + top);
        }
      });
    });
  });
}

template <int Row>
static HWY_INLINE void addTerm(Vec (&sums)[2], Vec rows, const Vec (&columns)[2]) {
  for (int v = 0; v < 2; ++v)
    asm volatile(".arch_extension fp16\n fmla %0.8h, %1.8h, %2.h[%3]"
                 : "+w"(sums[v].raw)
                 : "w"(columns[v].raw), "x"(rows.raw), "i"(Row));
}

template <int Rows> static void runPass(const Pass &pass) {
  const Tile &tile = pass.tile;
  const float *inverses = pass.staged + Rows * kPanel,
              *a = inverses + kTileRows + pass.first * kLanes,
              *panel = static_cast<const float *>(pass.terms) + kPanel;
  Vec totals[Rows][kVectors];
  for (auto &row : totals)
    for (Vec &total : row)
      total = splat(0);
  const char *prefetch = tile.prefetch;
  const int64_t step = tile.prefetchStep;
  for (int64_t left = pass.count; left > 0; left -= kShortRun) {
    Vec sums[Rows][2];
    for (auto &row : sums)
      row[0] = row[1] = splat(0);
    HWY_UNROLL(2)
    for (int64_t k = std::min(left, kShortRun); k > 0;
         --k, a += kLanes, panel += 2 * kLanes, prefetch += step) {
      __builtin_prefetch(prefetch, 0, 2);
      const Vec rows = Whole::load(a),
                columns[2] = {Whole::load(panel), Whole::load(panel + kLanes)};
      [&]<int... Row>(std::integer_sequence<int, Row...>) HWY_ATTR {
        (addTerm<Row>(sums[Row], rows, columns), ...);
      }(std::make_integer_sequence<int, Rows>());
    }
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      for (int v = 0; v < kVectors; ++v) {
        const auto halves = hn::BitCast(hn::Twice<Halves>(), sums[r][v / 2]);
        totals[r][v] = hn::Add(totals[r][v], v % 2 ? hn::PromoteUpperTo(kTag, halves)
                                                   : hn::PromoteLowerTo(kTag, halves));
      }
    }
  }
  if (!completes(pass, totals))
    return;
  for (int r = 0; r < Rows; ++r)
    for (int v = 0; v < kVectors; ++v)
      totals[r][v] = hn::Mul(hn::Mul(totals[r][v], splat(inverses[r])),
                             Whole::load(static_cast<const float *>(tile.panel) + v * kLanes));
  storeTile(tile, totals);
}

static void run(const Gemm &p) {
  static constexpr PassKernel kPasses[] = {runPass<1>, runPass<2>, runPass<3>, runPass<4>,
                                           runPass<5>, runPass<6>, runPass<7>, runPass<8>};
  runPasses(p, 2 * kPanel, kRun, [](const Pass &) { return kPasses; });
}

constexpr Multiplier kMultiplier = {'H', kTileRows, panelBytes, pack, stagedFloats, stage, run};

} // namespace f16

const Multiplier *f16Multiplier() { return processorFeatures().fp16 ? &f16::kMultiplier : nullptr; }
#else
const Multiplier *f16Multiplier() { return nullptr; }
#endif

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(f16Multiplier);
const Multiplier *f16Multiplier() { return HWY_DYNAMIC_DISPATCH(f16Multiplier)(); }

} // namespace model_mlir::simd
#endif
