// Matrix products with quantized weights. This file alone is also built for AVX-512 with VNNI.

#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/IntegerGemm.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Bytes-inl.h"

#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {
namespace {

/// One instruction multiplies four pairs of bytes and adds them to a lane.
constexpr bool kHasDot = HWY_TARGET == HWY_AVX3_DL;
/// A panel is as wide as one of floats.
constexpr int kVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;
constexpr int64_t kPanel = kVectors * kLanes, kWordBytes = 4 * kPanel;
/// Widening bytes or unpacking halves takes registers from the sums.
template <int Bits> constexpr int kRows = kHasDot && Bits == 8 ? 6 : 4;
constexpr int64_t kLookAhead = 1024;

constexpr hn::Repartition<int8_t, Tag> kSignedBytes;
constexpr hn::Repartition<int16_t, Tag> kShorts;

HWY_INLINE IntVec loadInts(const std::byte *from, int v) {
  return hn::LoadU(kInts, reinterpret_cast<const int32_t *>(from) + v * kLanes);
}
HWY_INLINE Vec loadFloats(const std::byte *from, int v) {
  return hn::BitCast(kTag, loadInts(from, v));
}
HWY_INLINE IntVec splatWord(const uint8_t *from) {
  int32_t word = 0;
  std::memcpy(&word, from, 4);
  return splatInt(word);
}

/// Adds to each lane the products of its four unsigned and four signed bytes. It never saturates.
HWY_INLINE IntVec dot(IntVec unsignedBytes, IntVec signedBytes, IntVec sum) {
  return hn::SumOfMulQuadAccumulate(kInts, hn::BitCast(kBytes, unsignedBytes),
                                    hn::BitCast(kSignedBytes, signedBytes), sum);
}

/// Up to kRows rows by one panel.
struct Tile {
  const IntegerGemm &problem;
  int64_t row;
  const std::byte *panel;
  /// While a panel is in use its tiles fetch the next, `prefetchStep` bytes for each word of it.
  const std::byte *prefetch;
  int64_t prefetchStep;
  /// Receives the scaled sums.
  float *values;

  const uint8_t *input(int r) const {
    return problem.a +
           (problem.rowOffsets ? problem.rowOffsets[row + r] : (row + r) * problem.aStride);
  }
  const Rounding *roundings(int r) const {
    return problem.roundings + (row + r) * problem.roundingStride;
  }
};

/// Few rows run at the speed of memory, and ask for every line ahead of them. Taller tiles ask for
/// enough that two of them cover the next panel.
template <int Rows>
HWY_INLINE void fetch(const std::byte *words, const std::byte *&next, int64_t step) {
  if constexpr (Rows <= 2) {
    for (int64_t line = 0; line < kWordBytes; line += 64)
      __builtin_prefetch(words + kLookAhead + line, 0, 2);
  } else {
    for (int64_t line = 0; line < kWordBytes / 2; line += 64)
      __builtin_prefetch(next + line, 0, 2);
    next += step;
  }
}

HWY_NOINLINE int32_t sumOfRow(const IntegerGemm &p, const uint8_t *row) {
  const hn::Repartition<uint64_t, Tag> longs;
  auto sums = hn::Zero(longs);
  for (int64_t tap = 0; tap < p.layout.runs; ++tap)
    for (int64_t k = 0; k < p.layout.depth; k += 4 * kLanes)
      sums = hn::Add(sums,
                     hn::SumsOf8(hn::LoadN(kBytes, row + k + (p.tapOffsets ? p.tapOffsets[tap] : 0),
                                           p.layout.depth - k)));
  return int32_t(hn::ReduceSum(longs, sums));
}

/// For weights with one scale in each column, and rows of ui8.
template <int Rows, int Vectors> void multiplyWhole(const Tile &tile) {
  const IntegerGemm &p = tile.problem;
  IntVec sums[Rows][Vectors];
  const uint8_t *a[Rows];
  int32_t rowSums[Rows];
  for (int r = 0; r < Rows; ++r) {
    a[r] = tile.input(r);
    rowSums[r] = p.layout.hasZeros ? sumOfRow(p, a[r]) : 0;
  }
  // With zero points y and z, the sum of (a - y)(w - z) is that of aw, less y times that of w - z,
  // less z times that of a.
  for (int v = 0; v < Vectors; ++v) {
    const IntVec weightSums = loadInts(tile.panel + 2 * kWordBytes, v);
    const IntVec shared = hn::Mul(weightSums, splatInt(-p.roundings->offset));
    for (int r = 0; r < Rows; ++r)
      sums[r][v] = shared;
    if (p.roundingStride)
      for (int r = 0; r < Rows; ++r)
        sums[r][v] = hn::Mul(weightSums, splatInt(-tile.roundings(r)->offset));
    if (p.layout.hasZeros)
      for (int r = 0; r < Rows; ++r)
        sums[r][v] = hn::Sub(sums[r][v],
                             hn::Mul(loadInts(tile.panel + kWordBytes, v), splatInt(rowSums[r])));
  }
  const std::byte *words = tile.panel + 3 * kWordBytes, *next = tile.prefetch;
  const int64_t depth = 4 * p.layout.words(), step = tile.prefetchStep;
  int64_t tap = 0;
  do {
    int64_t k = p.tapOffsets ? p.tapOffsets[tap] : 0;
    const int64_t end = k + depth;
    HWY_UNROLL(1)
    do {
      fetch<Rows>(words, next, step);
      IntVec weights[Vectors];
      for (int v = 0; v < Vectors; ++v)
        weights[v] = loadInts(words, v);
      for (int r = 0; r < Rows; ++r)
        for (int v = 0; v < Vectors; ++v)
          sums[r][v] = dot(splatWord(a[r] + k), weights[v], sums[r][v]);
      words += kWordBytes;
      k += 4;
    } while (k != end);
  } while (++tap < p.layout.runs);
  float *values = tile.values;
  const std::byte *scales = tile.panel;
  for (int r = 0; r < Rows; ++r) {
    const Vec scale = splat(tile.roundings(r)->scale);
    for (int v = 0; v < Vectors; ++v)
      hn::Store(hn::Mul(hn::ConvertTo(kTag, sums[r][v]), hn::Mul(scale, loadFloats(scales, v))),
                kTag, values + r * kPanel + v * kLanes);
  }
}

/// Steps through the runs of a grouped panel.
struct Group {
  Group(const PanelLayout &layout, const std::byte *panel)
      : panel(panel), run(panel + layout.headerBytes()), scaleBytes(layout.scaleBytes),
        headerBytes(layout.runHeaderBytes()), runBytes(layout.runBytes()),
        hasZeros(layout.hasZeros) {}

  HWY_INLINE Vec scale(int v) const {
    if (scaleBytes != 2)
      return loadFloats(scaleBytes ? run : panel, v);
    return hn::PromoteTo(kTag,
                         hn::LoadU(hn::Rebind<hwy::bfloat16_t, Tag>(),
                                   reinterpret_cast<const hwy::bfloat16_t *>(run) + v * kLanes));
  }
  /// The stored integer that stands for zero.
  template <int Bits> HWY_INLINE IntVec zero(int v) const {
    const IntVec middle = splatInt(1 << (Bits - 1));
    const auto *zeros = reinterpret_cast<const int8_t *>(run + scaleBytes * kPanel) + v * kLanes;
    return hasZeros
               ? hn::Add(middle, hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<int8_t, Tag>(), zeros)))
               : middle;
  }
  const std::byte *words() const { return run + headerBytes; }
  void advance() { run += runBytes; }

  const std::byte *panel, *run;
  int64_t scaleBytes, headerBytes, runBytes;
  bool hasZeros;
};

/// For rows of i8 that are rounded in groups. Each group's sums are scaled and totalled in floats.
/// Unless the weight's groups are `Scaled` too, its scales are applied once, at the end.
template <int Bits, bool Scaled, int Rows> void multiplyGroups(const Tile &tile) {
  // Without a dot product, 32 terms with 4-bit weights are summed in pairs of 16-bit lanes.
  constexpr bool kInShorts = Bits == 4 && !kHasDot;
  const PanelLayout &layout = tile.problem.layout;
  const uint8_t *a[Rows];
  for (int r = 0; r < Rows; ++r)
    a[r] = tile.input(r);
  float *totals = tile.values;
  for (int i = 0; i < Rows * kVectors; ++i)
    hn::Store(splat(0), kTag, totals + i * kLanes);
  const Rounding *roundings = tile.roundings(0);
  const std::byte *next = tile.prefetch;
  const int64_t step = tile.prefetchStep, stride = tile.problem.roundingStride,
                depth = layout.depth, all = layout.runs * depth;
  Group group(layout, tile.panel);

  auto accumulate = [&](IntVec(&sums)[Rows][kVectors], const std::byte *words, int64_t k,
                        int64_t end) HWY_ATTR {
    HWY_UNROLL(1)
    do {
      fetch<Rows>(words, next, step);
      for (int half = 0; half < 8 / Bits; ++half, k += 4) {
        IntVec weights[kVectors];
        for (int v = 0; v < kVectors; ++v) {
          weights[v] = half ? hn::ShiftRight<4>(loadInts(words, v)) : loadInts(words, v);
          if constexpr (Bits == 4)
            weights[v] = hn::And(weights[v], splatInt(0x0F0F0F0F));
        }
        for (int r = 0; r < Rows; ++r) {
          const IntVec x = splatWord(a[r] + k);
          for (int v = 0; v < kVectors; ++v) {
            if constexpr (kInShorts)
              sums[r][v] = hn::BitCast(kInts, hn::Add(hn::BitCast(kShorts, sums[r][v]),
                                                      hn::SatWidenMulPairwiseAdd(
                                                          kShorts, hn::BitCast(kBytes, weights[v]),
                                                          hn::BitCast(kSignedBytes, x))));
            else
              sums[r][v] = dot(weights[v], x, sums[r][v]);
          }
        }
      }
      words += kWordBytes;
    } while (k != end);
  };
  // The zero points' share of a group's sums.
  auto start = [&](IntVec(&sums)[Rows][kVectors]) HWY_ATTR {
    for (int r = 0; r < Rows; ++r)
      for (int v = 0; v < kVectors; ++v)
        sums[r][v] = hn::ShiftLeft<Bits - 1>(splatInt(roundings[r * stride].offset));
    if (HWY_UNLIKELY(group.hasZeros))
      for (int v = 0; v < kVectors; ++v)
        for (int r = 0; r < Rows; ++r)
          sums[r][v] = hn::Mul(group.zero<Bits>(v), splatInt(roundings[r * stride].offset));
  };

  for (int64_t first = 0; first < all; first += depth, ++roundings, group.advance()) {
    IntVec sums[Rows][kVectors];
    start(sums);
    if constexpr (kInShorts) {
      for (int64_t done = 0; done < depth; done += 32) {
        IntVec pairs[Rows][kVectors];
        for (auto &row : pairs)
          for (IntVec &pair : row)
            pair = splatInt(0);
        accumulate(pairs, group.words() + done / 8 * kWordBytes, first + done,
                   first + std::min(depth, done + 32));
        for (int r = 0; r < Rows; ++r)
          for (int v = 0; v < kVectors; ++v)
            sums[r][v] = hn::Add(sums[r][v],
                                 hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, pairs[r][v]),
                                                         hn::Set(kShorts, 1)));
      }
    } else {
      accumulate(sums, group.words(), first, first + depth);
    }
    if constexpr (Rows <= 2)
      for (int64_t line = 0; line < group.headerBytes; line += 64)
        __builtin_prefetch(group.run + kLookAhead + line, 0, 2);
    Vec scales[kVectors];
    for (int v = 0; v < kVectors; ++v)
      scales[v] = group.scale(v);
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      const Vec factor = splat(roundings[r * stride].scale);
      for (int v = 0; v < kVectors; ++v) {
        float *total = totals + r * kPanel + v * kLanes;
        Vec sum = hn::ConvertTo(kTag, sums[r][v]);
        if constexpr (Scaled)
          sum = hn::Mul(sum, scales[v]);
        hn::Store(mulAdd(sum, factor, hn::Load(kTag, total)), kTag, total);
      }
    }
  }
  for (int v = 0; v < kVectors && !Scaled; ++v)
    for (float *total = totals + v * kLanes; total < totals + Rows * kPanel; total += kPanel)
      hn::Store(hn::Mul(hn::Load(kTag, total), loadFloats(tile.panel, v)), kTag, total);
}

using TileKernel = void (*)(const Tile &);

template <int... Index>
TileKernel tileKernel(const PanelLayout &layout, int64_t rows, int64_t columns,
                      std::integer_sequence<int, Index...>) {
  static constexpr TileKernel kKernels[][sizeof...(Index)] = {
      {multiplyWhole<Index + 1, kVectors>...},
      {multiplyWhole<Index + 1, kVectors / 2>...},
      {multiplyGroups<8, false, Index + 1>...},
      {multiplyGroups<8, true, Index + 1>...},
      {multiplyGroups<4, true, std::min(Index + 1, kRows<4>)>...}};
  const int kind = !layout.grouped    ? columns <= kPanel / 2
                   : layout.bits == 8 ? 2 + (layout.scaleBytes != 0)
                                      : 4;
  return kKernels[kind][rows - 1];
}

/// Calls `use(k, v, weights)` with the integers of a group less their zero points, as floats.
template <int Bits, typename Use>
HWY_INLINE void forWeights(const Group &group, int64_t count, const Use &use) {
  constexpr int kPerWord = 32 / Bits;
  // An integer becomes the low bits of the float 2^23.
  const IntVec mask = splatInt((1 << Bits) - 1), exponent = splatInt(0x4B000000);
  Vec zeros[kVectors];
  for (int v = 0; v < kVectors; ++v)
    zeros[v] = hn::Add(hn::ConvertTo(kTag, group.zero<Bits>(v)), splat(0x1p23F));
  const std::byte *words = group.words();
  auto one = [&](int64_t first, int j) HWY_ATTR {
    for (int v = 0; v < kVectors; ++v) {
      const IntVec shifted = hn::ShiftRightSame(loadInts(words, v), j % 4 * 8 + j / 4 * 4);
      use(first + j, v, hn::Sub(hn::BitCast(kTag, hn::OrAnd(exponent, shifted, mask)), zeros[v]));
    }
  };
  int64_t k = 0;
  for (; k + kPerWord <= count; k += kPerWord, words += kWordBytes) {
    fetch<1>(words, words, 0);
    HWY_UNROLL(8)
    for (int j = 0; j < kPerWord; ++j)
      one(k, j);
  }
  for (int j = 0; k + j < count; ++j)
    one(k, j);
}

template <typename Use>
HWY_INLINE void forGroups(const PanelLayout &layout, const std::byte *panel, const Use &use) {
  Group group(layout, panel);
  for (int64_t first = 0; first < layout.features; first += layout.depth, group.advance()) {
    const int64_t count = std::min(layout.depth, layout.features - first);
    if (layout.bits == 4)
      use.template operator()<4>(group, first, count);
    else
      use.template operator()<8>(group, first, count);
  }
}

} // namespace

void integerGemm(const IntegerGemm &p) {
  const int64_t most = p.layout.bits == 4 ? kRows<4> : kRows<8>, tiles = divideUp(p.rows, most),
                panelBytes = p.layout.bytes(), words = p.layout.runs * p.layout.words();
  // Several tiles are delivered together.
  constexpr int64_t kHeldRows = 24;
  HWY_ALIGN float values[kHeldRows * kPanel];
  Tile tile{p, 0, p.panels, nullptr, divideUp(panelBytes, words * tiles), values};
  for (int64_t column = 0; column < p.columns; column += kPanel, tile.panel += panelBytes) {
    const int64_t columns = std::min(kPanel, p.columns - column);
    tile.prefetch = tile.panel + panelBytes;
    tile.row = 0;
    for (int64_t held = 0; tile.row < p.rows; tile.prefetch += words * tile.prefetchStep) {
      // Two tiles of four are quicker than one of six and one of two.
      const int64_t left = p.rows - tile.row, rows = left <= most      ? left
                                                     : left < most + 3 ? (left + 1) / 2
                                                                       : most;
      tile.values = values + held * kPanel;
      tileKernel(p.layout, rows, columns, std::make_integer_sequence<int, kRows<8>>())(tile);
      tile.row += rows;
      held += rows;
      if (held + most > kHeldRows || tile.row == p.rows) {
        deliver(values, held, kPanel, columns, p.destination.at(tile.row - held, column));
        held = 0;
      }
    }
  }
}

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

HWY_EXPORT(integerGemm);
void integerGemm(const IntegerGemm &problem) { HWY_DYNAMIC_DISPATCH(integerGemm)(problem); }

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
