// Conversions between vectors of floats and bytes. Highway includes this once for each target.

#if defined(MODEL_MLIR_SIMD_BYTES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MODEL_MLIR_SIMD_BYTES_INL_H
#undef MODEL_MLIR_SIMD_BYTES_INL_H
#else
#define MODEL_MLIR_SIMD_BYTES_INL_H
#endif

#include "Simd/Math-inl.h"
#include "Simd/Quantized.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

using IntTag = hn::RebindToSigned<Tag>;
using IntVec = hn::Vec<IntTag>;
constexpr IntTag kInts;
constexpr hn::RebindToUnsigned<Tag> kWords;
/// A byte for each lane of floats, and a whole vector of bytes.
constexpr hn::Rebind<uint8_t, Tag> kLaneBytes;
constexpr hn::Repartition<uint8_t, Tag> kBytes;

/// Added to a small float, this rounds it to even and leaves the integer in the low bits.
constexpr float kRounder = 0x1.8p23F;

HWY_INLINE IntVec splatInt(int32_t value) { return hn::Set(kInts, value); }

HWY_INLINE IntVec loadBytes(Whole, const uint8_t *from) {
  return hn::PromoteTo(kInts, hn::LoadU(kLaneBytes, from));
}
HWY_INLINE IntVec loadBytes(Partial lanes, const uint8_t *from) {
  return hn::PromoteTo(kInts, hn::LoadN(kLaneBytes, from, lanes.count));
}

/// These store the low byte of each lane.
HWY_INLINE void storeBytes(Whole, IntVec value, uint8_t *to) {
  hn::StoreU(hn::TruncateTo(kLaneBytes, hn::BitCast(kWords, value)), kLaneBytes, to);
}
HWY_INLINE void storeBytes(Partial lanes, IntVec value, uint8_t *to) {
  hn::StoreN(hn::TruncateTo(kLaneBytes, hn::BitCast(kWords, value)), kLaneBytes, to, lanes.count);
}

/// Gives the floats that bytes stand for.
struct Dequantizer {
  explicit HWY_INLINE Dequantizer(Uniform type)
      : bits(splatInt(0x4B000000 - type.lowest())),
        zero(splat(0x1p23F + float(type.zeroPoint - type.lowest()))), scale(splat(type.scale)) {}
  /// The byte, made unsigned, becomes the low bits of the float 2^23.
  HWY_INLINE Vec operator()(IntVec bytes) const {
    return hn::Mul(hn::Sub(hn::BitCast(kTag, hn::Xor(bytes, bits)), zero), scale);
  }

  IntVec bits;
  Vec zero, scale;
};

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
