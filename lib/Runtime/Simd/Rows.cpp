// Sums, norms and softmax along rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Rows.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

/// Sums `term(index, lanes)`. Four partial sums hide the adder's latency.
template <typename Term> HWY_INLINE float sumOf(int64_t count, const Term &term) {
  Vec sums[4] = {splat(0), splat(0), splat(0), splat(0)};
  int64_t done = 0;
  for (; done + 4 * kLanes <= count; done += 4 * kLanes)
    for (int part = 0; part < 4; ++part)
      sums[part] = hn::Add(sums[part], term(done + part * kLanes, Whole()));
  forVectors(count - done, [&](int64_t i, auto lanes) HWY_ATTR {
    sums[0] = hn::Add(sums[0], lanes.zeroRest(term(done + i, lanes)));
  });
  return hn::ReduceSum(kTag, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

float sum(const float *x, int64_t count) {
  // Halving keeps the rounding error of a long sum small.
  if (count > 8192)
    return sum(x, count / 2) + sum(x + count / 2, count - count / 2);
  return sumOf(count, [&](int64_t i, auto lanes) HWY_ATTR { return lanes.load(x + i); });
}

/// The greatest of `term(index, lanes)`, which need not keep a NaN.
template <typename Term> HWY_INLINE float greatestOf(int64_t count, const Term &term) {
  const Vec lowest = splat(-INFINITY);
  Vec parts[4] = {lowest, lowest, lowest, lowest};
  int64_t done = 0;
  for (; done + 4 * kLanes <= count; done += 4 * kLanes)
    for (int part = 0; part < 4; ++part)
      parts[part] = hn::Max(term(done + part * kLanes, Whole()), parts[part]);
  forVectors(count - done, [&](int64_t i, auto lanes) HWY_ATTR {
    parts[0] =
        hn::Max(hn::IfThenElse(hn::FirstN(kTag, count - done - i), term(done + i, lanes), lowest),
                parts[0]);
  });
  return hn::ReduceMax(kTag, hn::Max(hn::Max(parts[0], parts[1]), hn::Max(parts[2], parts[3])));
}

float extreme(const float *x, int64_t count, bool greatest) {
  const float sign = greatest ? 1 : -1;
  auto hasNan = hn::MaskFalse(kTag);
  const float top = greatestOf(count, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec value = lanes.load(x + i);
    hasNan = hn::Or(hasNan, hn::IsNaN(value));
    return hn::Mul(value, splat(sign));
  });
  return hn::AllFalse(kTag, hasNan) ? top * sign : NAN;
}

SoftmaxSum softmaxTerms(const float *x, const float *mask, float scale, float *y, int64_t count) {
  auto score = [&](int64_t i, auto lanes) HWY_ATTR {
    return mulAdd(lanes.load(x + i), splat(scale), mask ? lanes.load(mask + i) : splat(0));
  };
  const float top = greatestOf(count, score);
  const Vec peak = splat(top == -INFINITY ? 0 : top);
  const float total = sumOf(count, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec term = expBounded(hn::Sub(score(i, lanes), peak));
    lanes.store(term, y + i);
    return term;
  });
  return {total, top};
}

void normalize(const float *x, const float *scale, const float *bias, float *y, int64_t count,
               float epsilon, bool centre) {
  const Vec mean = splat(centre ? sum(x, count) / float(count) : 0);
  float squares = sumOf(count, [&](int64_t i, auto lanes) HWY_ATTR {
    Vec offset = hn::Sub(lanes.load(x + i), mean);
    return hn::Mul(offset, offset);
  });
  const Vec inverse = splat(1 / std::sqrt(squares / float(count) + epsilon));
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    Vec unit = hn::Mul(hn::Sub(lanes.load(x + i), mean), inverse);
    lanes.store(mulAdd(unit, scale ? lanes.load(scale + i) : splat(1),
                       bias ? lanes.load(bias + i) : splat(0)),
                y + i);
  });
}

void combineRows(const float *const *rows, int64_t numRows, float *y, int64_t count, bool greatest,
                 float scale) {
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    Vec result = splat(greatest ? -INFINITY : 0);
    auto hasNan = hn::MaskFalse(kTag);
    for (int64_t row = 0; row < numRows; ++row) {
      const Vec value = lanes.load(rows[row] + i);
      result = greatest ? hn::Max(value, result) : hn::Add(value, result);
      hasNan = hn::Or(hasNan, hn::IsNaN(value));
    }
    lanes.store(hn::IfThenElse(hasNan, splat(NAN), hn::Mul(result, splat(scale))), y + i);
  });
}

void blendRows(const float *matrix, const int64_t *rows, const float *weights, int64_t count,
               int64_t width, float *y) {
  forVectors(width, [&](int64_t column, auto lanes) HWY_ATTR {
    Vec sum = splat(0);
    for (int64_t i = 0; i < count; ++i)
      sum = mulAdd(splat(weights[i]), lanes.load(matrix + rows[i] * width + column), sum);
    lanes.store(sum, y + column);
  });
}

uint64_t checksum(const void *data, int64_t bytes) {
  const hn::ScalableTag<uint64_t> words;
  constexpr int64_t kWords = hn::MaxLanes(words);
  auto sums = hn::Zero(words), sumsOfSums = sums;
  int64_t done = 0;
  for (; done + 8 * kWords <= bytes; done += 8 * kWords) {
    sums = hn::Add(hn::RotateRight<1>(sums),
                   hn::LoadU(words, static_cast<const uint64_t *>(data) + done / 8));
    sumsOfSums = hn::Add(sumsOfSums, sums);
  }
  uint64_t lanes[2 * kWords], result = bytes;
  hn::StoreU(sums, words, lanes);
  hn::StoreU(sumsOfSums, words, lanes + kWords);
  for (uint64_t lane : lanes)
    result = result * 0x9E3779B97F4A7C15 + lane;
  for (; done < bytes; ++done)
    result = result * 0x9E3779B97F4A7C15 + static_cast<const uint8_t *>(data)[done];
  return result;
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(checksum);
uint64_t checksum(const void *data, int64_t bytes) {
  return HWY_DYNAMIC_DISPATCH(checksum)(data, bytes);
}

HWY_EXPORT(sum);
float sum(const float *x, int64_t count) { return HWY_DYNAMIC_DISPATCH(sum)(x, count); }

HWY_EXPORT(extreme);
float extreme(const float *x, int64_t count, bool greatest) {
  return HWY_DYNAMIC_DISPATCH(extreme)(x, count, greatest);
}

HWY_EXPORT(softmaxTerms);
SoftmaxSum softmaxTerms(const float *x, const float *mask, float scale, float *y, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(softmaxTerms)(x, mask, scale, y, count);
}

HWY_EXPORT(normalize);
void normalize(const float *x, const float *scale, const float *bias, float *y, int64_t count,
               float epsilon, bool centre) {
  HWY_DYNAMIC_DISPATCH(normalize)(x, scale, bias, y, count, epsilon, centre);
}

HWY_EXPORT(blendRows);
void blendRows(const float *matrix, const int64_t *rows, const float *weights, int64_t count,
               int64_t width, float *y) {
  HWY_DYNAMIC_DISPATCH(blendRows)(matrix, rows, weights, count, width, y);
}

HWY_EXPORT(combineRows);
void combineRows(const float *const *rows, int64_t numRows, float *y, int64_t count, bool greatest,
                 float scale) {
  HWY_DYNAMIC_DISPATCH(combineRows)(rows, numRows, y, count, greatest, scale);
}

} // namespace model_mlir::simd
#endif
