// Reads panels of quantized weights. Highway includes this once for each target.

#if defined(MODEL_MLIR_SIMD_PANELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MODEL_MLIR_SIMD_PANELS_INL_H
#undef MODEL_MLIR_SIMD_PANELS_INL_H
#else
#define MODEL_MLIR_SIMD_PANELS_INL_H
#endif

#include "Simd/Bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

constexpr int64_t kWordBytes = 4 * kPanel;

HWY_INLINE IntVec loadInts(const std::byte *from, int v) {
  return hn::LoadU(kInts, reinterpret_cast<const int32_t *>(from) + v * kLanes);
}
HWY_INLINE Vec loadFloats(const std::byte *from, int v) {
  return hn::BitCast(kTag, loadInts(from, v));
}
HWY_INLINE IntVec splatByte(int byte) { return splatInt(int32_t(byte * 0x01010101U)); }

/// Asks for what a pass that runs at the speed of memory will soon read.
HWY_INLINE void fetchAhead(const std::byte *from, int64_t bytes) {
  constexpr int64_t kLookAhead = 4096;
  for (int64_t line = 0; line < bytes; line += 64)
    __builtin_prefetch(from + kLookAhead + line, 0, 2);
}

/// Calls `body.operator()<i>()` for each i below Count.
template <int Count, typename Body> HWY_INLINE void unrolled(const Body &body) {
  if constexpr (Count > 0) {
    unrolled<Count - 1>(body);
    body.template operator()<Count - 1>();
  }
}
#define MODEL_INLINED HWY_ATTR __attribute__((always_inline))

/// Four successive integers of each column in a vector, from a block, as unsigned bytes.
template <int Bits, int Quad, int Done = 0>
HWY_INLINE IntVec quadOf(const std::byte *block, int v) {
  constexpr Block::Piece kPiece = Block{Bits}.piece(Quad, Done);
  const IntVec word = loadInts(block + kPiece.word * kWordBytes, v);
  const IntVec bits = hn::ShiftRight<kPiece.first - Done>(word),
               mask = splatByte(((1 << kPiece.count) - 1) << Done);
  // Arm shifts bytes, which leaves nothing above a byte's high bits.
  if constexpr (HWY_ARCH_ARM && kPiece.count == Bits && kPiece.first + Bits == 8)
    return hn::BitCast(kInts, hn::ShiftRight<kPiece.first>(hn::BitCast(kBytes, word)));
  else if constexpr (Done + kPiece.count < Bits)
    return hn::OrAnd(quadOf<Bits, Quad, Done + kPiece.count>(block, v), bits, mask);
  else
    return hn::And(bits, mask);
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
  /// What stands for zero, among integers that were raised by so much.
  HWY_INLINE IntVec zero(int v, int raise) const {
    const auto *zeros = reinterpret_cast<const int8_t *>(run + scaleBytes * kPanel) + v * kLanes;
    return hasZeros ? hn::Add(splatInt(raise),
                              hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<int8_t, Tag>(), zeros)))
                    : splatInt(raise);
  }
  const std::byte *words() const { return run + headerBytes; }
  void advance(int64_t runs = 1) { run += runs * runBytes; }

  const std::byte *panel, *run;
  int64_t scaleBytes, headerBytes, runBytes;
  bool hasZeros;
};

/// The left operand of a tile, and what the tile fetches while it runs.
template <int Rows> struct TileRows {
  HWY_INLINE IntVec splatQuad(int r, int64_t k) const {
    int32_t word = 0;
    hwy::CopyBytes<4>(a[r] + k, &word);
    return splatInt(word);
  }
  /// Call this for each word. Few rows run at the speed of memory, and ask for every line ahead of
  /// them. Taller tiles ask for enough that two of them cover the next panel.
  HWY_INLINE void fetch(const std::byte *words, int count = 1) {
    if constexpr (Rows <= 2) {
      fetchAhead(words, count * kWordBytes);
    } else {
      for (int64_t line = 0; line < count * kWordBytes / 2; line += 64)
        __builtin_prefetch(next + line, 0, 2);
      next += count * step;
    }
  }

  const uint8_t *a[Rows];
  const std::byte *next;
  int64_t step;
};

/// The base of each way to multiply. One has `kRows`, the most rows of its tiles, and a function
/// `add(sums, rows, words, k, end)`, which adds the exact products of the rows' bytes from k to end
/// with the words of a run.
struct Products {
  /// Whether grouped weights are multiplied as they are stored, and not less their middle.
  static constexpr bool kRaised = true;
  /// Whether the sums of a whole weight lack what the end of its panel's header holds.
  static constexpr bool kFallsShort = false;
  /// Whether the sums are held as squares of two rows by two columns.
  static constexpr bool kInSquares = false;
};

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
