// Matrix products with quantized weights. This file alone is also built for AVX-512 with VNNI.

#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/IntegerGemm.cpp"
#include <hwy/foreach_target.h>

#include "Simd/ArmProducts-inl.h"
#include "Simd/ByteProducts-inl.h"
#include "model-mlir/Support/Machine.h"

#include <atomic>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {
namespace {

/// The rows that pass over all panels together.
constexpr int64_t kBandRows = 132;
/// Weights of few bits are unpacked for a band this many bytes at a time, which stay in the cache.
constexpr int64_t kUnpackedBytes = 16 << 10;

/// Some rows by one panel, or by some of its groups.
struct Tile {
  const IntegerGemm &problem;
  int64_t row;
  const std::byte *panel;
  /// While a panel is in use its tiles fetch the next, `prefetchStep` bytes for each word of it.
  const std::byte *prefetch;
  int64_t prefetchStep;
  /// Receives the scaled sums. Groups after the first add to it.
  float *values;
  /// The sums of the rows' bytes, for whole weights with zero points.
  const int32_t *rowSums;
  int64_t firstRun, runs;
  /// The words of the first of these runs, and the bytes from there to the next run's.
  const std::byte *words;
  int64_t wordsStride;

  const uint8_t *input(int64_t r) const {
    return problem.a +
           (problem.rowOffsets ? problem.rowOffsets[row + r] : (row + r) * problem.aStride);
  }
  const Rounding *roundings(int r) const {
    return problem.roundings + (row + r) * problem.roundingStride;
  }
};

/// A tile's sums in registers. An odd row in a square is taken twice.
template <typename Way, int Rows, int Vectors> struct Sums {
  static constexpr int kHeld = Way::kInSquares ? Rows + Rows % 2 : Rows;

  HWY_INLINE explicit Sums(const Tile &tile) : rows{{}, tile.prefetch, tile.prefetchStep} {
    for (int r = 0; r < kHeld; ++r)
      rows.a[r] = tile.input(std::min(r, Rows - 1));
  }
  template <typename First> HWY_INLINE void start(const First &first) {
    for (int v = 0; v < Vectors; ++v)
      for (int r = 0; r < kHeld; ++r)
        held[r][v] = first(std::min(r, Rows - 1), v);
    turnSquares();
  }
  HWY_INLINE void add(const std::byte *words, int64_t k, int64_t count) {
    Way::add(held, rows, words, k, k + count);
  }
  /// From rows to squares, and back.
  HWY_INLINE void turnSquares() {
    if constexpr (Way::kInSquares) {
      for (int r = 0; r < kHeld; r += 2) {
        for (int v = 0; v < Vectors; ++v) {
          const IntVec upper = held[r][v], lower = held[r + 1][v];
          held[r][v] = hn::ConcatLowerLower(kInts, lower, upper);
          held[r + 1][v] = hn::ConcatUpperUpper(kInts, lower, upper);
        }
      }
    }
  }

  TileRows<kHeld> rows;
  IntVec held[kHeld][Vectors];
};

/// For weights with one scale in each column, and rows with one zero point.
template <typename Way, int Rows, int Vectors> void multiplyWhole(const Tile &tile) {
  const IntegerGemm &p = tile.problem;
  Sums<Way, Rows, Vectors> sums(tile);
  // With zero points y and z, the sum of (a - y)(w - z) is that of aw, less y times that of w - z,
  // less z times that of a.
  auto weightsShare = [&](int r, int v) MODEL_INLINED {
    const IntVec share =
        hn::Mul(loadInts(tile.panel + 2 * kWordBytes, v), splatInt(-tile.roundings(r)->offset));
    return Way::kFallsShort ? hn::Add(share, loadInts(tile.panel + 3 * kWordBytes, v)) : share;
  };
  if (p.layout.hasZeros)
    sums.start([&](int r, int v) MODEL_INLINED {
      return hn::Sub(weightsShare(r, v),
                     hn::Mul(loadInts(tile.panel + kWordBytes, v), splatInt(tile.rowSums[r])));
    });
  else if (p.roundingStride)
    sums.start(weightsShare);
  else
    sums.start([&](int, int v) MODEL_INLINED { return weightsShare(0, v); });
  const std::byte *words = tile.words;
  const int64_t depth = roundUp(p.layout.depth, 4);
  int64_t tap = 0;
  do {
    sums.add(words, p.tapOffsets ? p.tapOffsets[tap] : 0, depth);
    words += tile.wordsStride;
  } while (++tap < tile.runs);
  sums.turnSquares();
  float *values = tile.values;
  if (p.keepsIntegers()) {
    for (int r = 0; r < Rows; ++r)
      for (int v = 0; v < Vectors; ++v)
        hn::Store(hn::BitCast(kTag, sums.held[r][v]), kTag, values + r * kPanel + v * kLanes);
    return;
  }
  const std::byte *scales = tile.panel;
  for (int r = 0; r < Rows; ++r) {
    const Vec scale = splat(tile.roundings(r)->scale);
    for (int v = 0; v < Vectors; ++v)
      hn::Store(
          hn::Mul(hn::ConvertTo(kTag, sums.held[r][v]), hn::Mul(scale, loadFloats(scales, v))),
          kTag, values + r * kPanel + v * kLanes);
  }
}

/// For rows of i8 that are rounded in groups. Each group's sums are scaled and totalled in floats.
/// Unless the weight's groups are `Scaled` too, its scales are applied once, at the end.
template <typename Way, bool Scaled, int Rows> void multiplyGroups(const Tile &tile) {
  const PanelLayout &layout = tile.problem.layout;
  Sums<Way, Rows, kVectors> sums(tile);
  float *totals = tile.values;
  for (int i = 0; i < Rows * kVectors && tile.firstRun == 0; ++i)
    hn::Store(splat(0), kTag, totals + i * kLanes);
  const Rounding *roundings = tile.roundings(0) + tile.firstRun;
  const std::byte *words = tile.words;
  const int64_t stride = tile.problem.roundingStride, wordsStride = tile.wordsStride,
                depth = layout.depth, end = (tile.firstRun + tile.runs) * depth;
  const int middle = int(layout.bits) - 1;
  Group group(layout, tile.panel);
  group.advance(tile.firstRun);

  for (int64_t k = tile.firstRun * depth; k < end;
       k += depth, ++roundings, words += wordsStride, group.advance()) {
    // The sums start as the zero points' share.
    if (HWY_UNLIKELY(group.hasZeros))
      sums.start([&](int r, int v) MODEL_INLINED {
        return hn::Mul(group.zero(v, Way::kRaised << middle),
                       splatInt(roundings[r * stride].offset));
      });
    else
      sums.start([&](int r, int) MODEL_INLINED {
        return Way::kRaised ? hn::ShiftLeftSame(splatInt(roundings[r * stride].offset), middle)
                            : splatInt(0);
      });
    sums.add(words, k, depth);
    sums.turnSquares();
    // Left alone, the compiler keeps a tall tile's totals in registers that it does not have.
    if constexpr (Rows > 2)
      std::atomic_signal_fence(std::memory_order_seq_cst);
    else if constexpr (Scaled)
      fetchAhead(group.run, 2 * kPanel);
    Vec scales[kVectors];
    for (int v = 0; v < kVectors; ++v)
      scales[v] = group.scale(v);
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      const Vec factor = splat(roundings[r * stride].scale);
      for (int v = 0; v < kVectors; ++v) {
        float *total = totals + r * kPanel + v * kLanes;
        Vec sum = hn::ConvertTo(kTag, sums.held[r][v]);
        if constexpr (Scaled)
          sum = hn::Mul(sum, scales[v]);
        hn::Store(mulAdd(sum, factor, hn::Load(kTag, total)), kTag, total);
      }
    }
  }
  for (int v = 0; v < kVectors && !Scaled && end == layout.runs * depth; ++v)
    for (float *total = totals + v * kLanes; total < totals + Rows * kPanel; total += kPanel)
      hn::Store(hn::Mul(hn::Load(kTag, total), loadFloats(tile.panel, v)), kTag, total);
}

/// Writes the integers of a tile's groups as the words of bytes that `Way` takes.
template <typename Way, int Bits> void unpack(const Tile &tile, int32_t *to) {
  // Groups are multiples of eight.
  constexpr int kQuads = std::max(Block{Bits}.quads(), 2);
  const int64_t depth = tile.problem.layout.depth;
  for (int64_t run = 0; run < tile.runs; ++run) {
    const std::byte *words = tile.words + run * tile.wordsStride;
    for (int64_t k = 0; k < depth; k += 4 * kQuads, words += kQuads * Bits / 8 * kWordBytes) {
      unrolled<kQuads / 2>([&]<int Pair>() MODEL_INLINED {
        auto lowered = [](IntVec quad) MODEL_INLINED {
          const auto middle = hn::Set(kBytes, Way::kRaised ? 0 : 1 << (Bits - 1));
          return hn::BitCast(kInts, hn::Sub(hn::BitCast(kBytes, quad), middle));
        };
        for (int v = 0; v < kVectors; ++v) {
          const IntVec first = lowered(quadOf<Bits, 2 * Pair>(words, v)),
                       second = lowered(quadOf<Bits, 2 * Pair + 1>(words, v));
          if constexpr (Way::kInSquares) {
            hn::StoreInterleaved2(first, second, kInts, to + 2 * v * kLanes);
          } else {
            hn::Store(first, kInts, to + v * kLanes);
            hn::Store(second, kInts, to + kPanel + v * kLanes);
          }
        }
        to += 2 * kPanel;
      });
    }
  }
}

using TileKernel = void (*)(const Tile &);

struct Tiles {
  /// For each number of rows. `narrow` takes only the first half of a panel.
  std::array<TileKernel, 6> wide = {}, narrow = {};
  int64_t mostRows = 0;
  void (*unpack)(const Tile &, int32_t *) = nullptr;
};

template <typename Way> Tiles wholeTiles() {
  Tiles tiles{.mostRows = Way::kRows};
  unrolled<Way::kRows>([&]<int Index>() HWY_ATTR {
    tiles.wide[Index] = multiplyWhole<Way, Index + 1, kVectors>;
    tiles.narrow[Index] = multiplyWhole<Way, Index + 1, kVectors / 2>;
  });
  return tiles;
}

template <typename Way, int Bits> Tiles groupTiles(const PanelLayout &layout) {
  Tiles tiles{.mostRows = Way::kRows};
  unrolled<Way::kRows>([&]<int Index>() HWY_ATTR {
    tiles.wide[Index] = tiles.narrow[Index] = layout.scaleBytes
                                                  ? multiplyGroups<Way, true, Index + 1>
                                                  : multiplyGroups<Way, Bits != 8, Index + 1>;
  });
  return tiles;
}

/// Few rows unpack the weights in registers. For more it pays to do so once, in memory.
template <typename Few, typename Many, int Bits>
Tiles groupTiles(const PanelLayout &layout, int64_t rows) {
  if (rows <= 2 * Few::kRows || layout.depth * kPanel > kUnpackedBytes)
    return groupTiles<Few, Bits>(layout);
  Tiles tiles = groupTiles<Many, Bits>(layout);
  tiles.unpack = unpack<Many, Bits>;
  return tiles;
}

constexpr bool kHasPairs = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3,
               kHasDots = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3_DL;

template <int Bits> Tiles chooseTiles(const PanelLayout &layout, int64_t rows) {
  constexpr int kFew = Bits == 4 ? 4 : 2;
#if HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON
  using Packed = ArmDots<Bits, true, kFew>;
  if (layout.products == ByteProducts::ArmMatrices)
    return layout.grouped ? groupTiles<Packed, ArmMatrices, Bits>(layout, rows)
                          : wholeTiles<ArmMatrices>();
  if (layout.products == ByteProducts::ArmDots)
    return layout.grouped ? groupTiles<Packed, ArmDots<8, false, 4>, Bits>(layout, rows)
                          : wholeTiles<ArmDots<8, false, 4>>();
#endif
  if constexpr (kHasDots) {
    if (layout.products == ByteProducts::Dots || !kHasPairs) {
      if constexpr (Bits == 8)
        return layout.grouped ? groupTiles<Dots<8, true, 6>, 8>(layout)
                              : wholeTiles<Dots<8, false, 6>>();
      else
        return groupTiles<Dots<Bits, true, kFew>, Dots<8, true, 6>, Bits>(layout, rows);
    }
  }
  if constexpr (kHasDots && !kHasPairs)
    return {};
  else if constexpr (Bits != 8)
    return groupTiles<Shorts<Bits, Bits, kFew>, Shorts<8, Bits, 4>, Bits>(layout, rows);
  else if constexpr (kHasPairs)
    return layout.grouped ? groupTiles<Magnitudes, 8>(layout) : wholeTiles<SortedPairs>();
  else
    return layout.grouped ? groupTiles<Dots<8, true, 4>, 8>(layout)
                          : wholeTiles<Dots<8, false, 4>>();
}

int32_t sumOfRow(const IntegerGemm &p, const uint8_t *row) {
  const hn::Repartition<uint64_t, Tag> longs;
  // Signed bytes, and the zeros after them, are summed as unsigned ones that are 128 more.
  const int64_t raise = p.layout.inputType() == DType::I8 ? 128 : 0, depth = p.layout.depth;
  auto sums = hn::Zero(longs);
  for (int64_t tap = 0; tap < p.layout.runs; ++tap) {
    const uint8_t *run = row + (p.tapOffsets ? p.tapOffsets[tap] : 0);
    for (int64_t k = 0; k < depth; k += 4 * kLanes)
      sums = hn::Add(sums, hn::SumsOf8(hn::Xor(hn::LoadN(kBytes, run + k, depth - k),
                                               hn::Set(kBytes, uint8_t(raise)))));
  }
  return int32_t(hn::ReduceSum(longs, sums) - raise * p.layout.runs * roundUp(depth, 4 * kLanes));
}

void deliverTiles(const IntegerGemm &p, float *values, int64_t row, int64_t rows, int64_t column) {
  const int64_t columns = std::min(kPanel, p.columns - column);
  const Destination to = p.destination.at(row, column);
  if (!p.keepsIntegers())
    return deliver(values, rows, kPanel, columns, to);
  for (int64_t r = 0; r < rows; ++r)
    std::memcpy(static_cast<int32_t *>(to.data) + r * to.stride, values + r * kPanel, 4 * columns);
}

void multiplyBand(const IntegerGemm &p, const Tiles &tiles, int64_t firstRow, int64_t rows) {
  // Several tiles are delivered together.
  constexpr int64_t kHeldRows = 24;
  HWY_ALIGN float values[kBandRows * kPanel];
  HWY_ALIGN int32_t unpacked[kUnpackedBytes / 4];
  int32_t rowSums[kBandRows];
  const PanelLayout &layout = p.layout;
  const int64_t most = tiles.mostRows, runBytes = layout.runBytes(), panelBytes = layout.bytes(),
                parts = tiles.unpack
                            ? divideUp(layout.runs, kUnpackedBytes / (layout.depth * kPanel))
                            : 1,
                partRuns = divideUp(layout.runs, parts),
                runWords = tiles.unpack ? layout.depth / 4 : layout.words(),
                step = divideUp(runBytes, runWords * divideUp(rows, most));
  Tile tile{.problem = p, .row = firstRow, .panel = p.panels, .prefetchStep = step};
  if (layout.hasZeros && !layout.grouped)
    for (int64_t r = 0; r < rows; ++r)
      rowSums[r] = sumOfRow(p, tile.input(r));

  for (int64_t column = 0; column < p.columns; column += kPanel, tile.panel += panelBytes) {
    const auto &kernels = p.columns - column <= kPanel / 2 ? tiles.narrow : tiles.wide;
    for (tile.firstRun = 0; tile.firstRun < layout.runs; tile.firstRun += partRuns) {
      const std::byte *run = tile.panel + layout.headerBytes() + tile.firstRun * runBytes;
      tile.runs = std::min(partRuns, layout.runs - tile.firstRun);
      tile.words = run + layout.runHeaderBytes();
      tile.wordsStride = runBytes;
      tile.prefetch = run + tile.runs * runBytes;
      if (tiles.unpack) {
        tiles.unpack(tile, unpacked);
        tile.words = reinterpret_cast<const std::byte *>(unpacked);
        tile.wordsStride = layout.depth * kPanel;
      }
      const bool isLast = tile.firstRun + tile.runs == layout.runs;
      for (int64_t done = 0, held = 0; done < rows; tile.prefetch += tile.runs * runWords * step) {
        // Two tiles of four are quicker than one of six and one of two.
        const int64_t left = rows - done, count = left <= most      ? left
                                                  : left < most + 3 ? (left + 1) / 2
                                                                    : most;
        tile.row = firstRow + done;
        tile.rowSums = rowSums + done;
        tile.values = values + (parts > 1 ? done : held) * kPanel;
        kernels[count - 1](tile);
        done += count;
        held += count;
        if (isLast && (held + most > kHeldRows || done == rows)) {
          deliverTiles(p, tile.values + (count - held) * kPanel, firstRow + done - held, held,
                       column);
          held = 0;
        }
      }
    }
  }
}

} // namespace

bool canMultiplyWith(ByteProducts products) {
  constexpr bool kIsArm = HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON;
  const ProcessorFeatures &has = processorFeatures();
  switch (products) {
  case ByteProducts::Widened: return !kHasPairs && !kHasDots;
  case ByteProducts::Pairs: return kHasPairs;
  case ByteProducts::Dots: return kHasDots && (!kHasPairs || has.avxVnni);
  case ByteProducts::ArmDots: return kIsArm && has.dotprod;
  case ByteProducts::ArmMatrices: return kIsArm && has.dotprod && has.i8mm;
  }
  return false;
}

void integerGemm(const IntegerGemm &p) {
  Tiles tiles;
  withBits(p.layout.bits,
           [&]<int Bits>() HWY_ATTR { tiles = chooseTiles<Bits>(p.layout, p.rows); });
  for (int64_t row = 0, rows = 0; row < p.rows; row += rows) {
    const int64_t left = p.rows - row;
    rows = std::min(
        {left, kBandRows, roundUp(divideUp(left, divideUp(left, kBandRows)), tiles.mostRows)});
    multiplyBand(p, tiles, row, rows);
  }
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(canMultiplyWith);
bool canMultiplyWith(ByteProducts products) {
  return HWY_DYNAMIC_DISPATCH(canMultiplyWith)(products);
}

HWY_EXPORT(integerGemm);
void integerGemm(const IntegerGemm &problem) { HWY_DYNAMIC_DISPATCH(integerGemm)(problem); }

} // namespace model_mlir::simd
#endif
