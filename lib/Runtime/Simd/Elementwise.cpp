#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Elementwise.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"
#include "model-mlir/Ops/Scalars.h"

#include <limits>

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

void activate(const float *x, float *y, int64_t count, Activation activation, float min,
              float max) {
  activateRows(x, y, 1, 0, count, {nullptr, nullptr, activation, min, max});
}

void exp(const float *x, float *y, int64_t count) {
  forVectors(count, [&](int64_t i, auto lanes)
                        HWY_ATTR { lanes.store(exponential(lanes.load(x + i)), y + i); });
}

void gated(const float *a, const float *b, float *y, int64_t count, Activation activation) {
  withActivation(activation, [&](auto function) HWY_ATTR {
    forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
      lanes.store(hn::Mul(function(lanes.load(a + i)), lanes.load(b + i)), y + i);
    });
  });
}

/// Applies `quick`, but `exact` to a vector that has an element outside [least, most].
template <typename Quick>
static HWY_INLINE Vec within(Vec x, float least, float most, const Quick &quick,
                             float (*exact)(float)) {
  if (HWY_LIKELY(hn::AllTrue(kTag, hn::And(hn::Ge(x, splat(least)), hn::Le(x, splat(most))))))
    return quick(x);
  float elements[kLanes];
  Whole::store(x, elements);
  std::transform(elements, elements + kLanes, elements, exact);
  return Whole::load(elements);
}

/// The operands and the result of `apply`.
struct Mapping {
  Operands x;
  float *y;
  int64_t width, rows, pitch;

  /// Lanes past the end hold 1, which every function takes quickly.
  template <typename Function, typename... Given>
  HWY_INLINE void run(const Function &function, Given... given) const {
    const int64_t count = width;
    float *to = y;
    for (int64_t left = rows; left > 0; --left, to += pitch) {
      [&](const auto... first) HWY_ATTR {
        forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
          lanes.store(function((given.step ? lanes.loadOr(splat(1), given.data + i) : first)...),
                      to + i);
        });
      }(splat(*given.data)...);
      ((given.data += left > 1 ? given.pitch : 0), ...);
    }
  }
};

static void applyUnary(Elementwise function, const Mapping &m) {
  auto map = [&](auto of) HWY_ATTR { m.run(of, m.x[0]); };
  auto as = [&](Activation activation) HWY_ATTR { withActivation(activation, map); };
  auto mapWithin = [&](float least, float most, auto quick, float (*exact)(float)) HWY_ATTR {
    map([=](Vec v) HWY_ATTR { return within(v, least, most, quick, exact); });
  };
  using enum Elementwise;
  using Limits = std::numeric_limits<float>;
  switch (function) {
  case Abs: return map([](Vec v) HWY_ATTR { return hn::Abs(v); });
  case Ceil: return map([](Vec v) HWY_ATTR { return hn::CopySign(hn::Ceil(v), v); });
  case Erf: return map([](Vec v) HWY_ATTR { return erf(v); });
  case Exp: return map([](Vec v) HWY_ATTR { return exponential(v); });
  case Floor: return map([](Vec v) HWY_ATTR { return hn::CopySign(hn::Floor(v), v); });
  case Neg: return map([](Vec v) HWY_ATTR { return hn::Neg(v); });
  case Round: return map([](Vec v) HWY_ATTR { return hn::CopySign(hn::Round(v), v); });
  case Rsqrt: return map([](Vec v) HWY_ATTR { return hn::Div(splat(1), hn::Sqrt(v)); });
  case Softplus: return map([](Vec v) HWY_ATTR { return softplus(v); });
  case Sqrt: return map([](Vec v) HWY_ATTR { return hn::Sqrt(v); });
  case Sign:
    return map([](Vec v) HWY_ATTR {
      return hn::IfThenElse(hn::Gt(hn::Abs(v), splat(0)), hn::CopySign(splat(1), v), v);
    });
  case Cos:
    return mapWithin(
        -kLargestAngle, kLargestAngle, [](Vec v) HWY_ATTR { return sine<true>(v); },
        [](float v) { return std::cos(v); });
  case Sin:
    return mapWithin(
        -kLargestAngle, kLargestAngle, [](Vec v) HWY_ATTR { return sine<false>(v); },
        [](float v) { return std::sin(v); });
  case Expm1:
    return mapWithin(
        -INFINITY, 8, [](Vec v) HWY_ATTR { return expm1(v); },
        [](float v) { return std::expm1(v); });
  case Log:
    return mapWithin(
        Limits::min(), Limits::max(), [](Vec v) HWY_ATTR { return logarithm(v); },
        [](float v) { return std::log(v); });
  case Log1p:
    return mapWithin(
        Limits::epsilon() - 1, Limits::max(), [](Vec v) HWY_ATTR { return log1p(v); },
        [](float v) { return std::log1p(v); });
  case Gelu: return as(Activation::Gelu);
  case GeluTanh: return as(Activation::GeluTanh);
  case HardSwish: return as(Activation::HardSwish);
  case Sigmoid: return as(Activation::Sigmoid);
  case Silu: return as(Activation::Silu);
  default: return as(Activation::Tanh);
  }
}

static void applyBinary(Elementwise function, const Mapping &m) {
  auto zip = [&](auto of) HWY_ATTR { m.run(of, m.x[0], m.x[1]); };
  auto compare = [&](auto holds) HWY_ATTR {
    zip([=](Vec l, Vec r) HWY_ATTR { return hn::IfThenElseZero(holds(l, r), splat(1)); });
  };
  using enum Elementwise;
  switch (function) {
  case Add: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Add(l, r); });
  case Sub: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Sub(l, r); });
  case Mul: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Mul(l, r); });
  case Div: return zip([](Vec l, Vec r) HWY_ATTR { return hn::Div(l, r); });
  case Equal: return compare([](Vec l, Vec r) HWY_ATTR { return hn::Eq(l, r); });
  case Less: return compare([](Vec l, Vec r) HWY_ATTR { return hn::Lt(l, r); });
  case LessEqual: return compare([](Vec l, Vec r) HWY_ATTR { return hn::Le(l, r); });
  case Max:
    return zip([](Vec l, Vec r)
                   HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Gt(l, r), hn::IsNaN(l)), l, r); });
  case Min:
    return zip([](Vec l, Vec r)
                   HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Lt(l, r), hn::IsNaN(l)), l, r); });
  case Elu:
    return zip([](Vec l, Vec r) HWY_ATTR {
      return hn::IfThenElse(hn::Lt(l, splat(0)), hn::Mul(expm1(hn::Neg(hn::Abs(l))), r), l);
    });
  default:
    return zip([](Vec l, Vec r)
                   HWY_ATTR { return hn::IfThenElse(hn::Lt(l, splat(0)), hn::Mul(l, r), l); });
  }
}

void apply(Elementwise function, const Operands &x, float *y, int64_t width, int64_t rows,
           int64_t pitch) {
  const size_t arity = arityOf(function);
  // Rows that follow each other in every operand are one.
  if (pitch == width && std::all_of(x.begin(), x.begin() + arity, [&](const Operand &operand) {
        return operand.pitch == operand.step * width;
      }))
    width *= std::exchange(rows, 1);
  const Mapping m{x, y, width, rows, pitch};
  if (arity == 1)
    return applyUnary(function, m);
  if (arity == 2)
    return applyBinary(function, m);
  m.run([](Vec c, Vec a, Vec b) HWY_ATTR { return hn::IfThenElse(hn::Eq(c, splat(0)), b, a); },
        x[0], x[1], x[2]);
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

void rotatePairs(const float *x, const float *cos, const float *sin, float *y, int64_t pairs) {
#if HWY_TARGET == HWY_SCALAR
  for (int64_t i = 0; i < 2 * pairs; ++i)
    y[i] = x[i] * cos[i] + (i % 2 ? x[i - 1] : -x[i + 1]) * sin[i];
#else
  forVectors(2 * pairs, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec own = lanes.load(x + i), other = hn::Reverse2(kTag, own);
    lanes.store(mulAdd(hn::OddEven(other, hn::Neg(other)), lanes.load(sin + i),
                       hn::Mul(own, lanes.load(cos + i))),
                y + i);
  });
#endif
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

HWY_EXPORT(rotateHalves);
void rotateHalves(const float *x, const float *cos, const float *sin, float *y, int64_t half) {
  HWY_DYNAMIC_DISPATCH(rotateHalves)(x, cos, sin, y, half);
}

HWY_EXPORT(rotatePairs);
void rotatePairs(const float *x, const float *cos, const float *sin, float *y, int64_t pairs) {
  HWY_DYNAMIC_DISPATCH(rotatePairs)(x, cos, sin, y, pairs);
}

HWY_EXPORT(lstmCell);
void lstmCell(const float *input, const float *output, const float *forget, const float *candidate,
              float *cell, float *hidden, int64_t count) {
  HWY_DYNAMIC_DISPATCH(lstmCell)(input, output, forget, candidate, cell, hidden, count);
}

HWY_EXPORT(apply);
void apply(Elementwise function, const Operands &x, float *y, int64_t width, int64_t rows,
           int64_t pitch) {
  HWY_DYNAMIC_DISPATCH(apply)(function, x, y, width, rows, pitch);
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
