// Grouped weights as floats, for inputs that are not rounded.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/ExpandPanels.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {
namespace {

/// Calls `use(k, v, weights)` with the integers of a group less their zero points, as floats.
template <int Bits, typename Use>
HWY_INLINE void forWeights(const Group &group, int64_t count, const Use &use) {
  constexpr Block kBlock{Bits};
  // An integer becomes the low bits of the float 2^23.
  const IntVec mask = splatInt(255), exponent = splatInt(0x4B000000);
  Vec zeros[kVectors];
  for (int v = 0; v < kVectors; ++v)
    zeros[v] = hn::Add(hn::ConvertTo(kTag, group.zero(v, 1 << (Bits - 1))), splat(0x1p23F));
  const std::byte *words = group.words();
  for (int64_t k = 0; k < count; words += kBlock.words() * kWordBytes) {
    fetchAhead(words, kBlock.words() * kWordBytes);
    IntVec quads[kBlock.quads()][kVectors];
    unrolled<kBlock.quads()>([&]<int Quad>() MODEL_INLINED {
      for (int v = 0; v < kVectors; ++v)
        quads[Quad][v] = quadOf<Bits, Quad>(words, v);
    });
    for (const auto &quad : quads) {
      auto one = [&](int j) MODEL_INLINED {
        for (int v = 0; v < kVectors; ++v) {
          const IntVec bits = hn::OrAnd(exponent, hn::ShiftRightSame(quad[v], 8 * j), mask);
          use(k + j, v, hn::Sub(hn::BitCast(kTag, bits), zeros[v]));
        }
      };
      if (HWY_LIKELY(k + 4 <= count))
        unrolled<4>([&]<int J>() MODEL_INLINED { one(J); });
      else
        for (int j = 0; k + j < count; ++j)
          one(j);
      k += 4;
    }
  }
}

template <typename Use>
HWY_INLINE void forGroups(const PanelLayout &layout, const std::byte *panel, const Use &use) {
  withBits(layout.bits, [&]<int Bits>() HWY_ATTR {
    Group group(layout, panel);
    for (int64_t first = 0; first < layout.features; first += layout.depth, group.advance())
      use.template operator()<Bits>(group, first, std::min(layout.depth, layout.features - first));
  });
}

} // namespace

void expandPanel(const PanelLayout &layout, const std::byte *panel, float *floats) {
  forGroups(layout, panel,
            [&]<int Bits>(const Group &group, int64_t first, int64_t count) HWY_ATTR {
              Vec scales[kVectors];
              for (int v = 0; v < kVectors; ++v)
                scales[v] = group.scale(v);
              float *to = floats + first * kPanel;
              forWeights<Bits>(group, count, [&](int64_t k, int v, Vec weights) HWY_ATTR {
                hn::StoreU(hn::Mul(weights, scales[v]), kTag, to + k * kPanel + v * kLanes);
              });
            });
}

void multiplyByPanel(const float *x, const PanelLayout &layout, const std::byte *panel, float *y) {
  std::fill_n(y, kPanel, 0.0F);
  forGroups(layout, panel,
            [&]<int Bits>(const Group &group, int64_t first, int64_t count) HWY_ATTR {
              Vec sums[kVectors];
              for (Vec &sum : sums)
                sum = splat(0);
              forWeights<Bits>(group, count, [&](int64_t k, int v, Vec weights) HWY_ATTR {
                sums[v] = mulAdd(weights, splat(x[first + k]), sums[v]);
              });
              for (int v = 0; v < kVectors; ++v)
                Whole::store(mulAdd(sums[v], group.scale(v), Whole::load(y + v * kLanes)),
                             y + v * kLanes);
            });
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(expandPanel);
void expandPanel(const PanelLayout &layout, const std::byte *panel, float *floats) {
  HWY_DYNAMIC_DISPATCH(expandPanel)(layout, panel, floats);
}

HWY_EXPORT(multiplyByPanel);
void multiplyByPanel(const float *x, const PanelLayout &layout, const std::byte *panel, float *y) {
  HWY_DYNAMIC_DISPATCH(multiplyByPanel)(x, layout, panel, y);
}

} // namespace model_mlir::simd
#endif
