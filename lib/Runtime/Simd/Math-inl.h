// Vector functions that the SIMD sources share. Highway includes this once for each target.

#if defined(MODEL_MLIR_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MODEL_MLIR_SIMD_MATH_INL_H
#undef MODEL_MLIR_SIMD_MATH_INL_H
#else
#define MODEL_MLIR_SIMD_MATH_INL_H
#endif

#include "Simd/Simd.h"

#include <hwy/highway.h>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vec = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);

// The width of a panel, of floats or of integers. AVX2 has 16 vector registers; AVX-512 and NEON
// have 32. The targets that are never fast take the wide tile too, so that any machine can test it.
constexpr int kVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;
constexpr int64_t kPanel = kVectors * kLanes;

HWY_INLINE Vec splat(float value) { return hn::Set(kTag, value); }

/// a * b + c. Highway does not use WebAssembly's fused form.
HWY_INLINE Vec mulAdd(Vec a, Vec b, Vec c) {
#if defined(__wasm_relaxed_simd__) && HWY_TARGET == HWY_WASM
  return Vec{wasm_f32x4_relaxed_madd(a.raw, b.raw, c.raw)};
#else
  return hn::MulAdd(a, b, c);
#endif
}

using Halves = hn::Rebind<hwy::float16_t, Tag>;
/// Otherwise Highway stands in for the instructions, with no NaN or infinity and other rounding.
constexpr bool kConvertsHalves =
    HWY_ARCH_X86 ? HWY_TARGET <= HWY_AVX2 : HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128;

HWY_INLINE Vec widened(hn::Vec<Halves> halves) {
  const Vec value = hn::PromoteTo(kTag, halves);
  if constexpr (kConvertsHalves)
    return value;
  return hn::IfThenElse(hn::Ge(hn::Abs(value), splat(0x1p16F)), hn::Or(value, splat(INFINITY)),
                        value);
}

/// Loads and stores of a whole vector, or of the first `count` lanes.
struct Whole {
  static HWY_INLINE Vec load(const hwy::float16_t *from) {
    return widened(hn::LoadU(Halves(), from));
  }
  static HWY_INLINE Vec load(const float *from) { return hn::LoadU(kTag, from); }
  static HWY_INLINE Vec loadOr(Vec, const float *from) { return load(from); }
  static HWY_INLINE void store(Vec value, float *to) { hn::StoreU(value, kTag, to); }
  static HWY_INLINE Vec zeroRest(Vec value) { return value; }
};
struct Partial {
  size_t count;
  HWY_INLINE Vec load(const hwy::float16_t *from) const {
    const auto bits =
        hn::LoadN(hn::RebindToUnsigned<Halves>(), reinterpret_cast<const uint16_t *>(from), count);
    return widened(hn::BitCast(Halves(), bits));
  }
  HWY_INLINE Vec load(const float *from) const { return hn::LoadN(kTag, from, count); }
  HWY_INLINE Vec loadOr(Vec rest, const float *from) const {
    return hn::LoadNOr(rest, kTag, from, count);
  }
  HWY_INLINE void store(Vec value, float *to) const { hn::StoreN(value, kTag, to, count); }
  HWY_INLINE Vec zeroRest(Vec value) const {
    return hn::IfThenElseZero(hn::FirstN(kTag, count), value);
  }
};

/// Calls `body(index, lanes)` for each vector of `count` elements.
template <typename Body> HWY_INLINE void forVectors(int64_t count, const Body &body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    body(i, Whole());
  if (i < count)
    body(i, Partial{size_t(count - i)});
}

/// Four neighbours from each of as many rows as `d` has groups of four.
template <typename D> HWY_INLINE hn::Vec<D> loadFours(D d, const float *from, int64_t stride) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, loadFours(half, from + stride * int64_t(hn::MaxLanes(half) / 4), stride),
                       loadFours(half, from, stride));
  }
}

/// Turns the squares of four that lie across the vectors.
HWY_INLINE void turnFours(Vec (&x)[4]) {
  const Vec a = hn::InterleaveLower(kTag, x[0], x[2]), b = hn::InterleaveLower(kTag, x[1], x[3]),
            c = hn::InterleaveUpper(kTag, x[0], x[2]), d = hn::InterleaveUpper(kTag, x[1], x[3]);
  x[0] = hn::InterleaveLower(kTag, a, b);
  x[1] = hn::InterleaveUpper(kTag, a, b);
  x[2] = hn::InterleaveLower(kTag, c, d);
  x[3] = hn::InterleaveUpper(kTag, c, d);
}

/// The greater of a number and a value, or the value if that is NaN.
HWY_INLINE Vec atLeast(Vec bound, Vec value) {
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
  return hn::Max(bound, value);
#else
  return hn::IfThenElse(hn::Lt(value, bound), bound, value);
#endif
}

HWY_INLINE Vec clamp(Vec value, Vec min, Vec max) {
  value = atLeast(min, value);
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
  return hn::Min(max, value);
#else
  return hn::IfThenElse(hn::Gt(value, max), max, value);
#endif
}

/// Horner's rule, from the highest coefficient.
template <typename... Rest> HWY_INLINE Vec polynomial(Vec x, float first, Rest... rest) {
  Vec result = splat(first);
  ((result = mulAdd(result, x, splat(rest))), ...);
  return result;
}

/// exp(Sign * x) as a power of two and a factor near 1, for exponents from -87.3 to 89. From 88.4
/// the power is infinite.
template <int Sign = 1> HWY_INLINE Vec splitExp(Vec x, Vec &power) {
  // Adding this leaves round(x / ln 2) + 127 in the low bits, which shift into a float's exponent.
  const Vec magic = splat(0x1.8000FEp23F), toBase2 = splat(Sign * std::numbers::log2e_v<float>);
  const Vec shifted = mulAdd(x, toBase2, magic);
  power = hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted)));
  // The rounding of toBase2 costs less than that of x did. The polynomial is the one with the least
  // relative error, 9.2e-8, for 2^rest from -0.5 to 0.5.
  const Vec rest = mulAdd(x, toBase2, hn::Sub(magic, shifted));
  return polynomial(rest, 0.00132647274F, 0.00967151297F, 0.0555073375F, 0.240222421F, 0.693146978F,
                    1.0F);
}

/// exp(x) for x at most 88, flushing what would be subnormal to zero.
HWY_INLINE Vec expBounded(Vec x) {
  Vec power;
  const Vec factor = splitExp(x, power);
  return hn::IfThenZeroElse(hn::Lt(x, splat(-87.3F)), hn::Mul(power, factor));
}

HWY_INLINE Vec exponential(Vec x) {
  // Squaring a root reaches the subnormals and infinity.
  const Vec root = expBounded(clamp(hn::Mul(x, splat(0.5F)), splat(-80), splat(80)));
  return hn::Mul(root, root);
}

/// scale * sigmoid(x)
HWY_INLINE Vec sigmoid(Vec x, Vec scale) {
  Vec power;
  const Vec factor = splitExp<-1>(clamp(x, splat(-89), splat(87)), power);
  return hn::Div(scale, mulAdd(power, factor, splat(1)));
}

HWY_INLINE Vec sigmoid(Vec x) { return sigmoid(x, splat(1)); }

HWY_INLINE Vec tanh(Vec x) {
  Vec size = hn::Abs(x);
  Vec e = expBounded(hn::Mul(size, splat(-2)));
  Vec far = hn::CopySign(hn::Div(hn::Sub(splat(1), e), hn::Add(splat(1), e)), x);
  // The quotient cancels near zero, where the Taylor series is exact enough.
  Vec near =
      hn::Mul(x, polynomial(hn::Mul(x, x), 62.0F / 2835, -17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F));
  return hn::IfThenElse(hn::Lt(size, splat(0.3F)), near, far);
}

/// With erfc by formula 7.1.26 of Abramowitz and Stegun, whose error is under 1.5e-7.
HWY_INLINE Vec gelu(Vec x) {
  Vec t = hn::Div(splat(1), mulAdd(hn::Abs(x), splat(0.3275911F * 0.70710678F), splat(1)));
  Vec tail = hn::Mul(hn::Mul(t, expBounded(hn::Mul(hn::Mul(x, splat(-0.5F)), x))),
                     polynomial(t, 1.061405429F / 2, -1.453152027F / 2, 1.421413741F / 2,
                                -0.284496736F / 2, 0.254829592F / 2));
  return hn::Mul(x, hn::IfThenElse(hn::Gt(x, splat(0)), hn::Sub(splat(1), tail), tail));
}

/// Sine and cosine are exact to a few units in the last place up to here.
constexpr float kLargestAngle = HWY_NATIVE_FMA ? 0x1p16F : 0x1p13F;

template <bool Cosine> HWY_INLINE Vec sine(Vec x) {
  const hn::RebindToUnsigned<Tag> words;
  // The nearest zero is at `turns` times pi, and that number's parity lands in the lowest bit.
  const Vec magic = splat(0x1.8p23F),
            shifted = hn::Add(
                mulAdd(x, splat(std::numbers::inv_pi_v<float>), splat(Cosine ? 0.5F : 0)), magic),
            turns = hn::Sub(hn::Sub(shifted, magic), splat(Cosine ? 0.5F : 0));
  // Pi is split so that the first products are exact.
  for (const float part : {0x1.92p+1F, 0x1.fb4p-11F, 0x1.444p-23F, 0x1.68c234p-38F})
    x = hn::NegMulAdd(turns, splat(part), x);
  x = hn::Xor(x, hn::BitCast(kTag, hn::ShiftLeft<31>(hn::BitCast(words, shifted))));
  return hn::Mul(x, polynomial(hn::Mul(x, x), 2.60482739e-6F, -0.000198091948F, 0.00833306089F,
                               -0.166666597F, 1.0F));
}

/// For normal, positive numbers, by the series of atanh.
HWY_INLINE Vec logarithm(Vec x) {
  const hn::RebindToSigned<Tag> words;
  const auto bits = hn::BitCast(words, x),
             exponent = hn::ShiftRight<23>(
                 hn::Sub(bits, hn::BitCast(words, splat(std::numbers::sqrt2_v<float> / 2))));
  const Vec rest = hn::BitCast(kTag, hn::Sub(bits, hn::ShiftLeft<23>(exponent))),
            s = hn::Div(hn::Sub(rest, splat(1)), hn::Add(rest, splat(1)));
  return mulAdd(
      hn::ConvertTo(kTag, exponent), splat(std::numbers::ln2_v<float>),
      hn::Mul(s, polynomial(hn::Mul(s, s), 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F)));
}

/// For numbers above -1. The second term is what the sum lost.
HWY_INLINE Vec log1p(Vec x) {
  const Vec sum = hn::Add(x, splat(1));
  return hn::CopySign(hn::Add(logarithm(sum), hn::Div(hn::Sub(x, hn::Sub(sum, splat(1))), sum)), x);
}

/// For numbers up to 88.
HWY_INLINE Vec expm1(Vec x) {
  const Vec near = hn::Mul(x, polynomial(x, 1.0F / 40320, 1.0F / 5040, 1.0F / 720, 1.0F / 120,
                                         1.0F / 24, 1.0F / 6, 0.5F, 1.0F));
  return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(0.5F)), near, hn::Sub(expBounded(x), splat(1)));
}

/// max(x, 0) + log(1 + exp(-|x|)), with the logarithm by the series of atanh.
HWY_INLINE Vec softplus(Vec x) {
  const Vec e = expBounded(hn::Neg(hn::Abs(x))), s = hn::Div(e, mulAdd(e, splat(0.5F), splat(1)));
  return mulAdd(s,
                polynomial(hn::Mul(s, s), 1.0F / 53248, 1.0F / 11264, 1.0F / 2304, 1.0F / 448,
                           1.0F / 80, 1.0F / 12, 1.0F),
                atLeast(splat(0), x));
}

/// Near zero by its series, and elsewhere as in `gelu`.
HWY_INLINE Vec erf(Vec x) {
  const Vec square = hn::Mul(x, x),
            t = hn::Div(splat(1), mulAdd(hn::Abs(x), splat(0.3275911F), splat(1))),
            tail = hn::Mul(hn::Mul(t, expBounded(hn::Neg(square))),
                           polynomial(t, 1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F,
                                      0.254829592F)),
            near = hn::Mul(hn::Mul(x, splat(2 * std::numbers::inv_sqrtpi_v<float>)),
                           polynomial(square, -1.0F / 6894720, 1.0F / 685440, -1.0F / 75600,
                                      1.0F / 9360, -1.0F / 1320, 1.0F / 216, -1.0F / 42, 1.0F / 10,
                                      -1.0F / 3, 1.0F));
  return hn::IfThenElse(hn::Lt(square, splat(1)), near, hn::CopySign(hn::Sub(splat(1), tail), x));
}

/// Calls `use` with the activation as a function of a vector, so that loops are specialised for it.
template <typename Use> HWY_INLINE void withActivation(Activation activation, const Use &use) {
  switch (activation) {
  case Activation::None: return use([](Vec x) HWY_ATTR { return x; });
  case Activation::Gelu: return use([](Vec x) HWY_ATTR { return gelu(x); });
  case Activation::GeluTanh:
    return use([](Vec x) HWY_ATTR {
      return sigmoid(hn::Mul(x, polynomial(hn::Mul(x, x), 1.59576912F * 0.044715F, 1.59576912F)),
                     x);
    });
  case Activation::HardSwish:
    return use([](Vec x) HWY_ATTR {
      return hn::Mul(x, clamp(polynomial(x, 1.0F / 6, 0.5F), splat(0), splat(1)));
    });
  case Activation::Sigmoid: return use([](Vec x) HWY_ATTR { return sigmoid(x); });
  case Activation::Silu: return use([](Vec x) HWY_ATTR { return sigmoid(x, x); });
  case Activation::Tanh: return use([](Vec x) HWY_ATTR { return tanh(x); });
  }
}

/// Applies an epilogue's activation and clamp to a block of rows, in place or not.
inline void activateRows(const float *x, float *y, int64_t rows, int64_t stride, int64_t count,
                         const Epilogue &epilogue) {
  if (stride == count)
    count *= std::exchange(rows, 1);
  auto apply = [&](auto function) HWY_ATTR {
    for (int64_t row = 0; row < rows; ++row)
      forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
        lanes.store(function(lanes.load(x + row * stride + i)), y + row * stride + i);
      });
    x = y;
  };
  // There is seldom both an activation and a clamp.
  const bool clamps = epilogue.min != -INFINITY || epilogue.max != INFINITY;
  if (epilogue.activation != Activation::None || !clamps)
    withActivation(epilogue.activation, apply);
  if (const Vec min = splat(epilogue.min), max = splat(epilogue.max); clamps)
    apply([&](Vec value) HWY_ATTR { return clamp(value, min, max); });
}

/// The clamp that a kernel applies as it stores. With an activation, activateRows clamps later.
struct StoreClamp {
  explicit StoreClamp(const Epilogue &epilogue)
      : min(epilogue.activation == Activation::None ? epilogue.min : -INFINITY),
        max(epilogue.activation == Activation::None ? epilogue.max : INFINITY) {}
  HWY_INLINE Vec operator()(Vec value) const { return clamp(value, splat(min), splat(max)); }

  float min, max;
};

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
