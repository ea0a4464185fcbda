// The innermost loops of integer products with Arm's dotprod and i8mm, which take signed bytes on
// both sides. Highway includes this once for each target. It has no target for these extensions
// alone, so their instructions are spelled out.

#if defined(MODEL_MLIR_SIMD_ARMPRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MODEL_MLIR_SIMD_ARMPRODUCTS_INL_H
#undef MODEL_MLIR_SIMD_ARMPRODUCTS_INL_H
#else
#define MODEL_MLIR_SIMD_ARMPRODUCTS_INL_H
#endif

#include "Simd/Panels-inl.h"

#if HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON
HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

/// Adds to each lane the products of its four weights and one quad of the inputs.
template <int Quad> HWY_INLINE void addDots(IntVec &sum, IntVec weights, IntVec inputs) {
  asm(".arch_extension dotprod\n\tsdot %0.4s, %1.16b, %2.4b[%3]"
      : "+w"(sum.raw)
      : "w"(weights.raw), "w"(inputs.raw), "i"(Quad));
}

/// Adds the products of two rows and two columns, of eight bytes each.
HWY_INLINE void addSquare(IntVec &square, IntVec inputs, IntVec weights) {
  asm(".arch_extension i8mm\n\tsmmla %0.4s, %1.16b, %2.16b"
      : "+w"(square.raw)
      : "w"(inputs.raw), "w"(weights.raw));
}

/// The other lanes are undefined.
template <int Quads> HWY_INLINE IntVec loadQuads(const uint8_t *from) {
  return hn::ResizeBitCast(kInts, hn::LoadU(hn::FixedTag<uint8_t, 4 * Quads>(), from));
}

/// For words of `Stored` bits. Bytes that are `Raised` have their sign flipped first.
template <int Stored, bool Raised, int MostRows> struct ArmDots : Products {
  static constexpr int kRows = MostRows;
  static constexpr bool kRaised = Stored < 8;

  template <int Quads, int Rows, int Vectors>
  static HWY_INLINE void turn(IntVec (&sums)[Rows][Vectors], TileRows<Rows> &rows,
                              const std::byte *&words, int64_t &k) {
    constexpr Block kBlock{Stored};
    constexpr int kHeld = std::min(Quads, 4);
    auto weightsAt = [&]<int Quad>(int v) MODEL_INLINED {
      const IntVec quad = quadOf<Stored, Quad % kBlock.quads()>(
          words + Quad / kBlock.quads() * kBlock.words() * kWordBytes, v);
      return Stored == 8 && Raised ? hn::Xor(quad, splatByte(0x80)) : quad;
    };
    IntVec inputs[Rows], weights[Vectors];
    for (int v = 0; v < Vectors; ++v)
      weights[v] = weightsAt.template operator()<0>(v);
    unrolled<Quads>([&]<int Quad>() MODEL_INLINED {
      for (int r = 0; r < Rows && Quad % kHeld == 0; ++r)
        inputs[r] = loadQuads<kHeld>(rows.a[r] + k + 4 * Quad);
      if (Quad == 0)
        rows.fetch(words, Quads * Stored / 8);
      for (int v = 0; v < Vectors; ++v) {
        for (int r = 0; r < Rows; ++r)
          addDots<Quad % kHeld>(sums[r][v], weights[v], inputs[r]);
        if constexpr (Quad + 1 < Quads)
          weights[v] = weightsAt.template operator()<Quad + 1>(v);
      }
    });
    words += Quads * Stored / 8 * kWordBytes;
    k += 4 * Quads;
  }

  template <int Rows, int Vectors>
  static HWY_INLINE void add(IntVec (&sums)[Rows][Vectors], TileRows<Rows> &rows,
                             const std::byte *words, int64_t k, int64_t end) {
    constexpr int kLeast = Block{Stored}.quads(), kMost = std::max(kLeast, 4);
    HWY_UNROLL(1)
    while (k + 4 * kMost <= end)
      turn<kMost>(sums, rows, words, k);
    HWY_UNROLL(1)
    while (kLeast < kMost && k != end)
      turn<kLeast>(sums, rows, words, k);
  }
};

/// For the words of ByteProducts::ArmMatrices. The sums in rows r and r + 1 are the squares of a
/// vector's first two columns, and of its last two.
struct ArmMatrices : Products {
  static constexpr int kRows = 6;
  static constexpr bool kRaised = false, kInSquares = true;

  template <int Rows, int Vectors>
  static HWY_INLINE void add(IntVec (&sums)[Rows][Vectors], TileRows<Rows> &rows,
                             const std::byte *words, int64_t k, int64_t end) {
    auto turn = [&](const auto &load) MODEL_INLINED {
      IntVec inputs[Rows / 2], weights[2] = {loadInts(words, 0), loadInts(words, 1)};
      for (int r = 0; r < Rows; r += 2)
        inputs[r / 2] = hn::ConcatLowerLower(kInts, load(rows.a[r + 1] + k), load(rows.a[r] + k));
      rows.fetch(words, 2);
      for (int pair = 0; pair < 2 * Vectors; ++pair) {
        for (int r = 0; r < Rows; r += 2)
          addSquare(sums[r + pair % 2][pair / 2], inputs[r / 2], weights[pair % 2]);
        if (pair + 2 < 2 * Vectors)
          weights[pair % 2] = loadInts(words, pair + 2);
      }
    };
    HWY_UNROLL(1)
    for (; k + 8 <= end; k += 8, words += 2 * kWordBytes)
      turn([](const uint8_t *from) MODEL_INLINED { return loadQuads<2>(from); });
    // The weights for the missing quad are zeros.
    if (k != end)
      turn([](const uint8_t *from) MODEL_INLINED { return hn::Broadcast<0>(loadQuads<1>(from)); });
  }
};

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
