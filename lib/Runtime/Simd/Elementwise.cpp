#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Elementwise.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"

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

void leakyRelu(const float *x, float *y, int64_t count, float alpha) {
  forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
    Vec value = lanes.load(x + i);
    lanes.store(hn::IfThenElse(hn::Lt(value, splat(0)), hn::Mul(value, splat(alpha)), value),
                y + i);
  });
}

void gated(const float *a, const float *b, float *y, int64_t count, Activation activation) {
  withActivation(activation, [&](auto function) HWY_ATTR {
    forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
      lanes.store(hn::Mul(function(lanes.load(a + i)), lanes.load(b + i)), y + i);
    });
  });
}

void arithmetic(Arithmetic op, const float *a, int64_t aStep, const float *b, int64_t bStep,
                float *y, int64_t count, float min, float max) {
  const Vec low = splat(min), high = splat(max), firstA = splat(*a), firstB = splat(*b);
  auto run = [&](auto function) HWY_ATTR {
    forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
      Vec result = function(aStep ? lanes.load(a + i) : firstA, bStep ? lanes.load(b + i) : firstB);
      lanes.store(clamp(result, low, high), y + i);
    });
  };
  switch (op) {
  case Arithmetic::Add: return run([](Vec l, Vec r) HWY_ATTR { return hn::Add(l, r); });
  case Arithmetic::Sub: return run([](Vec l, Vec r) HWY_ATTR { return hn::Sub(l, r); });
  case Arithmetic::Mul: return run([](Vec l, Vec r) HWY_ATTR { return hn::Mul(l, r); });
  case Arithmetic::Div: return run([](Vec l, Vec r) HWY_ATTR { return hn::Div(l, r); });
  }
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

HWY_EXPORT(leakyRelu);
void leakyRelu(const float *x, float *y, int64_t count, float alpha) {
  HWY_DYNAMIC_DISPATCH(leakyRelu)(x, y, count, alpha);
}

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

} // namespace model_mlir::simd
#endif
