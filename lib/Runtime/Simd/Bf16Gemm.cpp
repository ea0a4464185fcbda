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

static int64_t stagedFloats(int64_t depth) { return kRowHeader + roundUp(depth + kLanes, 32) / 2; }

static void stage(const Gemm &p) {
  const hn::Rebind<uint16_t, Tag> halves;
  const int64_t depth = p.terms();
  for (int64_t row = 0; row < p.rows; ++row) {
    auto *to = reinterpret_cast<uint16_t *>(p.staged + row * stagedFloats(depth) + kRowHeader);
    forTaps(p, row, [&](const float *x, int64_t at, int64_t count) HWY_ATTR {
      forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
        hn::StoreU(rounded(lanes.load(x + i)), halves, to + at + i);
      });
    });
    to[depth] = 0;
  }
}

template <int Rows, int Vectors> static void runPass(const Pass &pass) {
  const Tile &tile = pass.tile;
  if (pass.isLast())
    prefetchResult<Rows, Vectors>(tile);
  const float *panel = static_cast<const float *>(tile.panel) + pass.first / 2 * kPanel, *a[Rows];
  Vec sums[Rows][Vectors];
  for (int r = 0; r < Rows; ++r) {
    a[r] = pass.staged + r * pass.stride + kRowHeader + pass.first / 2;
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
            [](int64_t rows, int64_t vectors) { return kByVectors[vectors - 1][rows - 1]; });
}

constexpr Multiplier kMultiplier = {'B', kRows, panelBytes, pack, stagedFloats, stage, run};

} // namespace bf16

const Multiplier *bf16Multiplier() { return processorFeatures().bf16 ? &bf16::kMultiplier : nullptr; }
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
