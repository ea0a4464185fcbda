// Loops that read or write quantized activations.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Bytes.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

/// Calls `store(value, row, column, lanes)` with each vector plus its bias and its residual.
template <typename Store>
static HWY_INLINE void forSums(const float *values, int64_t rows, int64_t stride, int64_t count,
                               const Destination &to, const Store &store) {
  const float *biases = to.bias;
  auto run = [&](const auto &addResidual) HWY_ATTR {
    if (rows == 1 && !biases)
      return forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
        store(addResidual(lanes.load(values + i), 0, i, lanes), 0, i, lanes);
      });
    forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec bias = biases ? lanes.load(biases + i) : splat(0);
      HWY_UNROLL(2)
      for (int64_t row = 0; row < rows; ++row)
        store(addResidual(hn::Add(lanes.load(values + row * stride + i), bias), row, i, lanes), row,
              i, lanes);
    });
  };
  const void *residual = to.residual;
  const int64_t step = to.stride;
  if (!residual)
    return run([](Vec sum, int64_t, int64_t, auto) HWY_ATTR { return sum; });
  if (!to.residualType.isQuantized())
    return run([&](Vec sum, int64_t row, int64_t i, auto lanes) HWY_ATTR {
      return hn::Add(sum, lanes.load(static_cast<const float *>(residual) + row * step + i));
    });
  const Dequantizer real(to.residualType);
  run([&](Vec sum, int64_t row, int64_t i, auto lanes) HWY_ATTR {
    return hn::Add(sum,
                   real(loadBytes(lanes, static_cast<const uint8_t *>(residual) + row * step + i)));
  });
}

void deliver(float *values, int64_t rows, int64_t stride, int64_t count, const Destination &to) {
  if (to.activation != Activation::None) {
    forSums(values, rows, stride, count, to,
            [&](Vec sum, int64_t row, int64_t i, auto lanes)
                HWY_ATTR { lanes.store(sum, values + row * stride + i); });
    activateRows(values, values, rows, stride, count, {.activation = to.activation});
    return deliver(
        values, rows, stride, count,
        {.data = to.data, .type = to.type, .stride = to.stride, .min = to.min, .max = to.max});
  }
  const int64_t step = to.stride;
  if (!to.type.isQuantized()) {
    const Vec min = splat(to.min), max = splat(to.max);
    auto *result = static_cast<float *>(to.data);
    return forSums(values, rows, stride, count, to,
                   [&](Vec sum, int64_t row, int64_t i, auto lanes)
                       HWY_ATTR { lanes.store(clamp(sum, min, max), result + row * step + i); });
  }
  const float least = float(to.type.lowest() - to.type.zeroPoint), inverse = 1 / to.type.scale;
  const Vec factor = splat(inverse), min = splat(std::clamp(to.min * inverse, least, least + 255)),
            max = splat(std::clamp(to.max * inverse, least, least + 255));
  const IntVec zero = splatInt(to.type.zeroPoint);
  auto *result = static_cast<uint8_t *>(to.data);
  forSums(values, rows, stride, count, to,
          [&](Vec sum, int64_t row, int64_t i, auto lanes) HWY_ATTR {
            const Vec rounded = hn::Add(clamp(hn::Mul(sum, factor), min, max), splat(kRounder));
            storeBytes(lanes, hn::Add(hn::BitCast(kInts, rounded), zero), result + row * step + i);
          });
}

/// The bits of a float's magnitude order as integers do, with infinity and NaN last.
static HWY_INLINE IntVec magnitudeBits(Vec value) { return hn::BitCast(kInts, hn::Abs(value)); }
static HWY_INLINE float greatestMagnitude(IntVec bits) {
  return hwy::BitCastScalar<float>(hn::ReduceMax(kInts, bits));
}

Range rangeOf(const float *x, int64_t count) {
  Vec low = splat(0), high = splat(0);
  IntVec greatest = splatInt(0);
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec value = lanes.load(x + i);
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    greatest = hn::Max(greatest, magnitudeBits(value));
  });
  return std::isfinite(greatestMagnitude(greatest))
             ? Range{hn::ReduceMin(kTag, low), hn::ReduceMax(kTag, high)}
             : Range{NAN, NAN};
}

void quantize(const float *x, Uniform type, void *y, int64_t count) {
  const auto least = float(type.lowest() - type.zeroPoint);
  const Vec scale = splat(type.scale), min = splat(least), max = splat(least + 255);
  const IntVec zero = splatInt(type.zeroPoint);
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec rounded =
        hn::Add(clamp(hn::Div(lanes.load(x + i), scale), min, max), splat(kRounder));
    storeBytes(lanes, hn::Add(hn::BitCast(kInts, rounded), zero), static_cast<uint8_t *>(y) + i);
  });
}

void dequantize(const void *x, Uniform type, float *y, int64_t count) {
  const Dequantizer real(type);
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    lanes.store(real(loadBytes(lanes, static_cast<const uint8_t *>(x) + i)), y + i);
  });
}

void roundGroups(const float *x, int64_t count, int64_t group, int8_t *y, Rounding *roundings) {
  // The scales come first, in a loop of their own, so that one group need not wait for another.
  Rounding *next = roundings;
  for (int64_t first = 0; first < count; first += group) {
    IntVec greatest = splatInt(0);
    forVectors(std::min(group, count - first), [&](int64_t i, auto lanes) HWY_ATTR {
      greatest = hn::Max(greatest, magnitudeBits(lanes.load(x + first + i)));
    });
    next++->scale = greatestMagnitude(greatest) * (1.0F / 127);
  }
  for (int64_t first = 0; first < count; first += group, ++roundings) {
    const float scale = roundings->scale;
    const Vec factor = splat(scale >= 0x1p-126F ? 1 / scale : 0);
    IntVec sum = splatInt(0);
    forVectors(std::min(group, count - first), [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec rounded = mulAdd(lanes.load(x + first + i), factor, splat(kRounder));
      const IntVec integer =
          hn::Sub(hn::BitCast(kInts, rounded), hn::BitCast(kInts, splat(kRounder)));
      storeBytes(lanes, integer, reinterpret_cast<uint8_t *>(y) + first + i);
      sum = hn::Sub(sum, integer);
    });
    *roundings =
        std::isfinite(scale) ? Rounding{scale, hn::ReduceSum(kInts, sum)} : Rounding{NAN, 0};
  }
  std::fill(y + count, y + roundUp(count, group), 0);
}

/// Calls `body(index, load, store)` for each vector of `count` bytes.
template <typename Body> static HWY_INLINE void forBytes(int64_t count, const Body &body) {
  int64_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes)
    body([&](const uint8_t *from) HWY_ATTR { return hn::LoadU(kBytes, from + i); },
         [&](auto value, uint8_t *to) HWY_ATTR { hn::StoreU(value, kBytes, to + i); });
  if (i < count)
    body([&](const uint8_t *from) HWY_ATTR { return hn::LoadN(kBytes, from + i, count - i); },
         [&](auto value, uint8_t *to) HWY_ATTR { hn::StoreN(value, kBytes, to + i, count - i); });
}

void lookUp(const uint8_t *x, const uint8_t *table, uint8_t *y, int64_t count) {
  forBytes(count, [&](const auto &load, const auto &store) HWY_ATTR {
    const auto index = load(x), low = hn::And(index, hn::Set(kBytes, 15)),
               high = hn::ShiftRight<4>(index);
    auto result = hn::Zero(kBytes);
    for (int part = 0; part < 16; ++part)
      result = hn::IfThenElse(hn::Eq(high, hn::Set(kBytes, part)),
                              hn::TableLookupBytes(hn::LoadDup128(kBytes, table + 16 * part), low),
                              result);
    store(result, y);
  });
}

void greatestBytes(const uint8_t *const *rows, int64_t numRows, DType type, uint8_t *y,
                   int64_t count) {
  const auto sign = hn::Set(kBytes, type == DType::I8 ? 0x80 : 0);
  forBytes(count, [&](const auto &load, const auto &store) HWY_ATTR {
    auto greatest = hn::Zero(kBytes);
    for (int64_t row = 0; row < numRows; ++row)
      greatest = hn::Max(greatest, hn::Xor(load(rows[row]), sign));
    store(hn::Xor(greatest, sign), y);
  });
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(deliver);
void deliver(float *values, int64_t rows, int64_t stride, int64_t count, const Destination &to) {
  HWY_DYNAMIC_DISPATCH(deliver)(values, rows, stride, count, to);
}

HWY_EXPORT(rangeOf);
Range rangeOf(const float *x, int64_t count) { return HWY_DYNAMIC_DISPATCH(rangeOf)(x, count); }

HWY_EXPORT(quantize);
void quantize(const float *x, Uniform type, void *y, int64_t count) {
  HWY_DYNAMIC_DISPATCH(quantize)(x, type, y, count);
}

HWY_EXPORT(dequantize);
void dequantize(const void *x, Uniform type, float *y, int64_t count) {
  HWY_DYNAMIC_DISPATCH(dequantize)(x, type, y, count);
}

HWY_EXPORT(roundGroups);
void roundGroups(const float *x, int64_t count, int64_t group, int8_t *y, Rounding *roundings) {
  HWY_DYNAMIC_DISPATCH(roundGroups)(x, count, group, y, roundings);
}

HWY_EXPORT(lookUp);
void lookUp(const uint8_t *x, const uint8_t *table, uint8_t *y, int64_t count) {
  HWY_DYNAMIC_DISPATCH(lookUp)(x, table, y, count);
}

HWY_EXPORT(greatestBytes);
void greatestBytes(const uint8_t *const *rows, int64_t numRows, DType type, uint8_t *y,
                   int64_t count) {
  HWY_DYNAMIC_DISPATCH(greatestBytes)(rows, numRows, type, y, count);
}

} // namespace model_mlir::simd
#endif
