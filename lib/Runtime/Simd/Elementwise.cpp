#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Elementwise.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"
#include "model-mlir/Ops/Scalars.h"

#include <cfloat>

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

void activate(const float *x, float *y, int64_t count, Activation activation, float min,
              float max) {
  activateRows(x, y, 1, 0, count, {nullptr, nullptr, activation, min, max});
}

void exp(const float *x, float *y, int64_t count) {
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    // Squaring a root reaches the subnormals and infinity.
    Vec root = expBounded(clamp(hn::Mul(lanes.load(x + i), splat(0.5F)), splat(-80), splat(80)));
    lanes.store(hn::Mul(root, root), y + i);
  });
}

void gated(const float *a, const float *b, float *y, int64_t count, Activation activation) {
  withActivation(activation, [&](auto function) HWY_ATTR {
    forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
      lanes.store(hn::Mul(function(lanes.load(a + i)), lanes.load(b + i)), y + i);
    });
  });
}

template <typename Function>
static HWY_INLINE void zipVectors(const float *a, int64_t aStep, const float *b, int64_t bStep,
                                  float *y, int64_t count, const Function &function) {
  const Vec firstA = splat(*a), firstB = splat(*b);
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    lanes.store(function(aStep ? lanes.load(a + i) : firstA, bStep ? lanes.load(b + i) : firstB),
                y + i);
  });
}

void arithmetic(Arithmetic op, const float *a, int64_t aStep, const float *b, int64_t bStep,
                float *y, int64_t count, float min, float max) {
  const Vec low = splat(min), high = splat(max);
  auto run = [&](auto function) HWY_ATTR {
    zipVectors(a, aStep, b, bStep, y, count,
               [&](Vec l, Vec r) HWY_ATTR { return clamp(function(l, r), low, high); });
  };
  switch (op) {
  case Arithmetic::Add: return run([](Vec l, Vec r) HWY_ATTR { return hn::Add(l, r); });
  case Arithmetic::Sub: return run([](Vec l, Vec r) HWY_ATTR { return hn::Sub(l, r); });
  case Arithmetic::Mul: return run([](Vec l, Vec r) HWY_ATTR { return hn::Mul(l, r); });
  case Arithmetic::Div: return run([](Vec l, Vec r) HWY_ATTR { return hn::Div(l, r); });
  }
}

/// Applies `quick`, but `exact` to each vector that has an element outside [least, most].
template <typename Quick>
static HWY_INLINE void mapWithin(const float *x, float *y, int64_t count, float least, float most,
                                 const Quick &quick, float (*exact)(float)) {
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec value = lanes.loadOr(splat(1), x + i);
    if (HWY_LIKELY(
            hn::AllTrue(kTag, hn::And(hn::Ge(value, splat(least)), hn::Le(value, splat(most))))))
      lanes.store(quick(value), y + i);
    else
      std::transform(x + i, x + std::min(i + kLanes, count), y + i, exact);
  });
}

static void applyUnary(Elementwise function, const float *x, float *y, int64_t count) {
  auto map = [&](auto of) HWY_ATTR {
    forVectors(count,
               [&](int64_t i, auto lanes) HWY_ATTR { lanes.store(of(lanes.load(x + i)), y + i); });
  };
  auto as = [&](Activation activation) { activate(x, y, count, activation, -INFINITY, INFINITY); };
  using enum Elementwise;
  switch (function) {
  case Abs: return map([](Vec v) HWY_ATTR { return hn::Abs(v); });
  case Ceil: return map([](Vec v) HWY_ATTR { return hn::CopySign(hn::Ceil(v), v); });
  case Floor: return map([](Vec v) HWY_ATTR { return hn::CopySign(hn::Floor(v), v); });
  case Neg: return map([](Vec v) HWY_ATTR { return hn::Neg(v); });
  case Round: return map([](Vec v) HWY_ATTR { return hn::CopySign(hn::Round(v), v); });
  case Rsqrt: return map([](Vec v) HWY_ATTR { return hn::Div(splat(1), hn::Sqrt(v)); });
  case Sqrt: return map([](Vec v) HWY_ATTR { return hn::Sqrt(v); });
  case Cos:
    return mapWithin(
        x, y, count, -kLargestAngle, kLargestAngle, [](Vec v) HWY_ATTR { return sine<true>(v); },
        [](float v) { return std::cos(v); });
  case Sin:
    return mapWithin(
        x, y, count, -kLargestAngle, kLargestAngle, [](Vec v) HWY_ATTR { return sine<false>(v); },
        [](float v) { return std::sin(v); });
  case Log:
    return mapWithin(
        x, y, count, FLT_MIN, FLT_MAX, [](Vec v) HWY_ATTR { return logarithm(v); },
        [](float v) { return std::log(v); });
  case Exp: return exp(x, y, count);
  case Gelu: return as(Activation::Gelu);
  case GeluTanh: return as(Activation::GeluTanh);
  case HardSwish: return as(Activation::HardSwish);
  case Sigmoid: return as(Activation::Sigmoid);
  case Silu: return as(Activation::Silu);
  default: return as(Activation::Tanh);
  }
}

void apply(Elementwise function, const float *a, int64_t aStep, const float *b, int64_t bStep,
           float *y, int64_t count) {
  auto zip = [&](auto of) HWY_ATTR { zipVectors(a, aStep, b, bStep, y, count, of); };
  using enum Elementwise;
  switch (function) {
  case Add: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Add(l, r); });
  case Sub: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Sub(l, r); });
  case Mul: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Mul(l, r); });
  case Div: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Div(l, r); });
  case Max:
    return zip([](Vec l, Vec r)
                   HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Gt(l, r), hn::IsNaN(l)), l, r); });
  case Min:
    return zip([](Vec l, Vec r)
                   HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Lt(l, r), hn::IsNaN(l)), l, r); });
  case LeakyRelu:
    return zip([](Vec l, Vec r)
                   HWY_ATTR { return hn::IfThenElse(hn::Lt(l, splat(0)), hn::Mul(l, r), l); });
  default:
    applyUnary(function, a, y, aStep ? count : 1);
    std::fill(y + 1, y + (aStep ? 1 : count), *y);
  }
}

void widenHalves(const uint16_t *x, float *y, int64_t count) {
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    lanes.store(lanes.load(reinterpret_cast<const hwy::float16_t *>(x + i)), y + i);
  });
}

void narrowToHalves(const float *x, uint16_t *y, int64_t count) {
  int64_t i = 0;
  for (; kConvertsHalves && i + kLanes <= count; i += kLanes)
    hn::StoreU(hn::DemoteTo(Halves(), Whole::load(x + i)), Halves(),
               reinterpret_cast<hwy::float16_t *>(y + i));
  for (; i < count; ++i)
    y[i] = Half(x[i]).bits;
}

void rotateHalves(const float *x, const float *cos, const float *sin, float *y, int64_t half) {
  forVectors(half, [&](int64_t i, auto lanes) HWY_ATTR {
    Vec a = lanes.load(x + i), b = lanes.load(x + half + i);
    lanes.store(hn::NegMulAdd(b, lanes.load(sin + i), hn::Mul(a, lanes.load(cos + i))), y + i);
    lanes.store(mulAdd(a, lanes.load(sin + half + i), hn::Mul(b, lanes.load(cos + half + i))),
                y + half + i);
  });
}

void lstmCell(const float *input, const float *output, const float *forget, const float *candidate,
              float *cell, float *hidden, int64_t count) {
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    Vec next = mulAdd(sigmoid(lanes.load(forget + i)), lanes.load(cell + i),
                      hn::Mul(sigmoid(lanes.load(input + i)), tanh(lanes.load(candidate + i))));
    lanes.store(next, cell + i);
    lanes.store(hn::Mul(sigmoid(lanes.load(output + i)), tanh(next)), hidden + i);
  });
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(activate);
void activate(const float *x, float *y, int64_t count, Activation activation, float min,
              float max) {
  HWY_DYNAMIC_DISPATCH(activate)(x, y, count, activation, min, max);
}

HWY_EXPORT(exp);
void exp(const float *x, float *y, int64_t count) { HWY_DYNAMIC_DISPATCH(exp)(x, y, count); }

HWY_EXPORT(gated);
void gated(const float *a, const float *b, float *y, int64_t count, Activation activation) {
  HWY_DYNAMIC_DISPATCH(gated)(a, b, y, count, activation);
}

HWY_EXPORT(arithmetic);
void arithmetic(Arithmetic op, const float *a, int64_t aStep, const float *b, int64_t bStep,
                float *y, int64_t count, float min, float max) {
  HWY_DYNAMIC_DISPATCH(arithmetic)(op, a, aStep, b, bStep, y, count, min, max);
}

HWY_EXPORT(rotateHalves);
void rotateHalves(const float *x, const float *cos, const float *sin, float *y, int64_t half) {
  HWY_DYNAMIC_DISPATCH(rotateHalves)(x, cos, sin, y, half);
}

HWY_EXPORT(lstmCell);
void lstmCell(const float *input, const float *output, const float *forget, const float *candidate,
              float *cell, float *hidden, int64_t count) {
  HWY_DYNAMIC_DISPATCH(lstmCell)(input, output, forget, candidate, cell, hidden, count);
}

HWY_EXPORT(apply);
void apply(Elementwise function, const float *a, int64_t aStep, const float *b, int64_t bStep,
           float *y, int64_t count) {
  HWY_DYNAMIC_DISPATCH(apply)(function, a, aStep, b, bStep, y, count);
}

HWY_EXPORT(widenHalves);
void widenHalves(const uint16_t *x, float *y, int64_t count) {
  HWY_DYNAMIC_DISPATCH(widenHalves)(x, y, count);
}

HWY_EXPORT(narrowToHalves);
void narrowToHalves(const float *x, uint16_t *y, int64_t count) {
  HWY_DYNAMIC_DISPATCH(narrowToHalves)(x, y, count);
}

} // namespace model_mlir::simd
#endif
