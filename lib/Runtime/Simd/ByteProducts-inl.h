// The innermost loops of integer products, where unsigned bytes are multiplied by signed ones.
// Highway includes this once for each target.

#if defined(MODEL_MLIR_SIMD_BYTEPRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MODEL_MLIR_SIMD_BYTEPRODUCTS_INL_H
#undef MODEL_MLIR_SIMD_BYTEPRODUCTS_INL_H
#else
#define MODEL_MLIR_SIMD_BYTEPRODUCTS_INL_H
#endif

#include "Simd/Panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

constexpr hn::Repartition<int8_t, Tag> kSignedBytes;
constexpr hn::Repartition<int16_t, Tag> kShorts;
using ShortVec = hn::Vec<decltype(kShorts)>;

/// Adds to each lane the products of its four unsigned and four signed bytes. It never saturates.
HWY_INLINE IntVec dot(IntVec unsignedBytes, IntVec signedBytes, IntVec sum) {
#if HWY_TARGET == HWY_AVX2
  // Highway has no target for AVX-VNNI.
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(unsignedBytes.raw), "x"(signedBytes.raw));
  return sum;
#else
  return hn::SumOfMulQuadAccumulate(kInts, hn::BitCast(kBytes, unsignedBytes),
                                    hn::BitCast(kSignedBytes, signedBytes), sum);
#endif
}

/// The sums of two such products in 16 bits. The caller must know that they fit.
HWY_INLINE ShortVec pairsOf(IntVec unsignedBytes, IntVec signedBytes) {
  return hn::SatWidenMulPairwiseAdd(kShorts, hn::BitCast(kBytes, unsignedBytes),
                                    hn::BitCast(kSignedBytes, signedBytes));
}
HWY_INLINE IntVec addPairs(IntVec sum, ShortVec pairs, ShortVec factors = hn::Set(kShorts, 1)) {
  return hn::Add(sum, hn::WidenMulPairwiseAdd(kInts, pairs, factors));
}

/// Has the compiler finish a value here. Left alone, it reorders the additions and spills their
/// terms.
template <typename Vector> HWY_INLINE void settle([[maybe_unused]] Vector &sum) {
#if HWY_TARGET <= HWY_AVX2
  asm volatile("" : "+v"(sum.raw));
#endif
}

/// Calls `use(r, v, inputs, weights)` for one quad of a block.
template <int Stored, int Quad, int Vectors, int Rows, typename Use>
HWY_INLINE void forQuad(const TileRows<Rows> &rows, const std::byte *block, int64_t k,
                        const Use &use) {
  IntVec weights[Vectors];
  for (int v = 0; v < Vectors; ++v)
    weights[v] = quadOf<Stored, Quad>(block, v);
  for (int r = 0; r < Rows; ++r) {
    const IntVec inputs = rows.splatQuad(r, k + 4 * Quad);
    for (int v = 0; v < Vectors; ++v)
      use(r, v, inputs, weights[v]);
  }
}

/// With a dot product, or Highway's stand-in. Grouped weights are the unsigned side.
template <int Stored, bool Grouped, int MostRows> struct Dots : Products {
  static constexpr int kRows = MostRows;

  template <int Rows, int Vectors>
  static HWY_INLINE void add(IntVec (&sums)[Rows][Vectors], TileRows<Rows> &rows,
                             const std::byte *words, int64_t k, int64_t end) {
    constexpr Block kBlock{Stored};
    HWY_UNROLL(1)
    do {
      unrolled<kBlock.quads()>([&]<int Quad>() MODEL_INLINED {
        if (Quad < kBlock.words())
          rows.fetch(words + Quad * kWordBytes);
        forQuad<Stored, Quad, Vectors>(
            rows, words, k, [&](int r, int v, IntVec x, IntVec w) MODEL_INLINED {
              sums[r][v] = Grouped ? dot(w, x, sums[r][v]) : dot(x, w, sums[r][v]);
            });
      });
      words += kBlock.words() * kWordBytes;
      k += 4 * kBlock.quads();
    } while (k != end);
  }
};

/// For grouped weights of few bits, stored so or in bytes. Several pairs add up within 16 bits.
template <int Stored, int Bits, int MostRows> struct Shorts : Products {
  static constexpr int kRows = MostRows;

  template <int Rows>
  static HWY_INLINE void add(IntVec (&sums)[Rows][kVectors], TileRows<Rows> &rows,
                             const std::byte *words, int64_t k, int64_t end) {
    constexpr int kFit = INT16_MAX / (2 * 127 * ((1 << Bits) - 1));
    // A turn of the loop takes whole blocks. Only with 4 bits is that fewer quads than fit.
    constexpr int kQuads = Bits == 4 ? 2 : std::max(kFit, Block{Stored}.quads()),
                  kWords = kQuads * Stored / 8;
    ShortVec pairs[Rows][kVectors];
    auto addQuad = [&]<int Quad>(bool isFirst) MODEL_INLINED {
      forQuad<Stored, Quad, kVectors>(
          rows, words, k, [&](int r, int v, IntVec x, IntVec w) MODEL_INLINED {
            pairs[r][v] = isFirst ? pairsOf(w, x) : hn::Add(pairs[r][v], pairsOf(w, x));
            settle(pairs[r][v]);
          });
    };
    auto widen = [&]() MODEL_INLINED {
      for (int r = 0; r < Rows; ++r)
        for (int v = 0; v < kVectors; ++v)
          sums[r][v] = addPairs(sums[r][v], pairs[r][v]);
    };
    auto turn = [&](bool isFirst) MODEL_INLINED {
      unrolled<kQuads>([&]<int Quad>() MODEL_INLINED {
        if (Quad < kWords)
          rows.fetch(words + Quad * kWordBytes);
        addQuad.template operator()<Quad>(isFirst && Quad % kFit == 0);
        if (Quad % kFit == kFit - 1)
          widen();
      });
      words += kWords * kWordBytes;
    };
    HWY_UNROLL(1)
    do {
      const int64_t full = std::min(end, k + 4 * kFit);
      turn(true);
      k += 4 * kQuads;
      if constexpr (kQuads < kFit) {
        HWY_UNROLL(1)
        for (; k != full; k += 4 * kQuads)
          turn(false);
        widen();
      }
    } while (k != end);
  }
};

/// For grouped weights of 8 bits. Their signs move to the inputs, which are never -128, and then
/// a pair fits 16 bits.
struct Magnitudes : Products {
  static constexpr int kRows = 4;
  static constexpr bool kRaised = false;

  template <int Rows>
  static HWY_INLINE void add(IntVec (&sums)[Rows][kVectors], TileRows<Rows> &rows,
                             const std::byte *words, int64_t k, int64_t end) {
    HWY_UNROLL(1)
    do {
      rows.fetch(words);
      forQuad<8, 0, kVectors>(rows, words, k, [&](int r, int v, IntVec x, IntVec w) MODEL_INLINED {
        const auto weights = hn::BitCast(kSignedBytes, hn::Xor(w, splatByte(0x80)));
        const auto inputs =
            hn::IfNegativeThenNegOrUndefIfZero(weights, hn::BitCast(kSignedBytes, x));
        sums[r][v] = addPairs(
            sums[r][v], pairsOf(hn::BitCast(kInts, hn::Abs(weights)), hn::BitCast(kInts, inputs)));
        settle(sums[r][v]);
      });
      words += kWordBytes;
      k += 4;
    } while (k != end);
  }
};

/// For the sorted words of ByteProducts::Pairs. The smaller the weights, the later they are
/// widened. The largest multiply a - 128 by a positive weight, and 127 - a by the magnitude of a
/// negative one. Two such products always fit, and what they fall short by is the same for every a.
struct SortedPairs : Products {
  static constexpr int kRows = HWY_TARGET == HWY_AVX2 ? 4 : 6;
  static constexpr bool kFallsShort = true;

  template <int Rows, int Vectors>
  static HWY_INLINE void add(IntVec (&sums)[Rows][Vectors], TileRows<Rows> &rows,
                             const std::byte *words, int64_t k, int64_t end) {
    const auto *counts = reinterpret_cast<const int32_t *>(words) - 2,
               *places = counts - (end - k) / 4, *single = places + counts[0],
               *large = places + counts[1];
    HWY_UNROLL(1)
    for (; places != single; places += 2, words += 2 * kWordBytes) {
      rows.fetch(words);
      rows.fetch(words + kWordBytes);
      const int64_t at[] = {k + places[0], k + places[1]};
      IntVec weights[2][Vectors];
      for (int i = 0; i < 2 * Vectors; ++i)
        weights[i % 2][i / 2] = loadInts(words + i % 2 * kWordBytes, i / 2);
      for (int r = 0; r < Rows; ++r) {
        const IntVec first = rows.splatQuad(r, at[0]), second = rows.splatQuad(r, at[1]);
        for (int v = 0; v < Vectors; ++v) {
          sums[r][v] = addPairs(
              sums[r][v], hn::Add(pairsOf(first, weights[0][v]), pairsOf(second, weights[1][v])));
          settle(sums[r][v]);
        }
      }
    }
    HWY_UNROLL(1)
    for (; places != large; ++places, words += kWordBytes) {
      rows.fetch(words);
      forQuad<8, 0, Vectors>(rows, words, k + *places,
                             [&](int r, int v, IntVec x, IntVec w) MODEL_INLINED {
                               sums[r][v] = addPairs(sums[r][v], pairsOf(x, w));
                               settle(sums[r][v]);
                             });
    }
    HWY_UNROLL(1)
    for (; places != counts; ++places, words += kWordBytes) {
      rows.fetch(words);
      const int64_t at = k + *places;
      IntVec magnitudes[Vectors], flips[Vectors];
      for (int v = 0; v < Vectors; ++v) {
        const auto weights = hn::BitCast(kSignedBytes, loadInts(words, v));
        magnitudes[v] = hn::BitCast(kInts, hn::Abs(weights));
        flips[v] = hn::Xor(hn::BitCast(kInts, hn::BroadcastSignBit(weights)), splatByte(0x80));
        settle(flips[v]);
      }
      for (int r = 0; r < Rows; ++r) {
        const IntVec inputs = rows.splatQuad(r, at);
        for (int v = 0; v < Vectors; ++v) {
          sums[r][v] = addPairs(sums[r][v], pairsOf(magnitudes[v], hn::Xor(inputs, flips[v])));
          settle(sums[r][v]);
        }
      }
    }
  }
};

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
