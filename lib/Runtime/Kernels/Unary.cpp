#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"
#include "Simd/Simd.h"

#include <numbers>

namespace model_mlir::kernels {
namespace {

/// Applies `function` to each element, in its wide type. The loader has refused the types for which
/// it is not defined.
template <typename Function> Status map(const Call &call, const Function &function) {
  call.pool().forRanges(call.output().size(), 4, [&](int64_t first, int64_t last) {
    withWideType(call.input(0).type, [&]<typename T>(T) {
      if constexpr (std::is_invocable_v<Function, T>) {
        T chunk[kChunk];
        for (; first < last; first += kChunk) {
          int64_t count = std::min(kChunk, last - first);
          widen(call.input(0), first, 1, count, chunk);
          for (int64_t i = 0; i < count; ++i)
            chunk[i] = T(function(chunk[i]));
          narrow(chunk, count, call.output(), first);
        }
      }
    });
  });
  return {};
}

/// As `map`, but f32 takes `vectorised(input, output, count)`.
template <typename Function, typename Vectorised>
Status map(const Call &call, const Function &function, const Vectorised &vectorised) {
  if (call.input(0).type != DType::F32)
    return map(call, function);
  broadcastWalk<1>(call).inParallel(
      call.pool(), [&](int64_t offset, const auto &from, int64_t count) {
        vectorised(call.data(0) + from[0], call.output().as() + offset, count);
      });
  return {};
}

template <typename Function>
Status apply(const Call &call, Elementwise kind, const Function &function, float parameter = 0) {
  return map(call, function, [&](const float *x, float *y, int64_t count) {
    simd::apply(kind, {{{x}, {&parameter, 0}}}, y, count);
  });
}

Status cast(const Call &call) {
  if (call.input(0).type != DType::F32 || call.output().type != DType::F16)
    return map(call, [](auto x) { return x; });
  call.pool().forRanges(call.output().size(), 1, [&](int64_t first, int64_t last) {
    simd::narrowToHalves(call.data(0) + first, call.output().as<uint16_t>() + first, last - first);
  });
  return {};
}

Status clamp(const Call &call) {
  auto [min, max] = call.attrs<ClampAttrs>();
  return map(
      call,
      [min = min, max = max]<std::floating_point T>(T x) {
        return std::min<T>(std::max<T>(x, min), max);
      },
      [min = min, max = max](const float *x, float *y, int64_t count) {
        simd::activate(x, y, count, Activation::None, min, max);
      });
}

Status elu(const Call &call) {
  float alpha = call.attrs<EluAttrs>().alpha;
  return apply(
      call, Elementwise::Elu,
      [=](std::floating_point auto x) { return x < 0 ? alpha * std::expm1(x) : x; }, alpha);
}

Status leakyRelu(const Call &call) {
  float alpha = call.attrs<LeakyReluAttrs>().alpha;
  return apply(
      call, Elementwise::LeakyRelu,
      [=](std::floating_point auto x) { return x < 0 ? alpha * x : x; }, alpha);
}

Status complement(const Call &call) {
  int64_t mask = call.input(0).type == DType::Bool ? 1 : -1;
  return map(call, [=](std::integral auto x) { return x ^ mask; });
}

/// The least integer negates to itself.
template <typename T> T negate(T x) {
  if constexpr (std::integral<T>)
    return T(0 - uint64_t(x));
  else
    return -x;
}

} // namespace

#define ON_FLOATS(Name, mnemonic, expression)                                                      \
  PLAIN_KERNEL(Name, mnemonic, [](const Call &call) {                                              \
    return map(call, [](std::floating_point auto x) { return expression; });                       \
  })
/// For those that have a vectorised form, and the types that `Operand` admits.
#define VECTORISED(Name, mnemonic, Operand, expression)                                            \
  SHARING_KERNEL(Name, mnemonic, kWalksFloats, [](const Call &call) {                              \
    return apply(call, Elementwise::Name, []<Operand T>(T x) { return expression; });              \
  })
#define ON_VECTORS(Name, mnemonic, expression)                                                     \
  VECTORISED(Name, mnemonic, std::floating_point, expression)

VECTORISED(Abs, abs, typename, x <= 0 ? (x == 0 ? T(0) : negate(x)) : x);
VECTORISED(Neg, neg, typename, negate(x));
VECTORISED(Sign, sign, typename, x > 0 ? T(1) : x < T(0) ? T(-1) : x);

ON_FLOATS(Acos, acos, std::acos(x));
ON_FLOATS(Acosh, acosh, std::acosh(x));
ON_FLOATS(Asin, asin, std::asin(x));
ON_FLOATS(Asinh, asinh, std::asinh(x));
ON_FLOATS(Atan, atan, std::atan(x));
ON_FLOATS(Atanh, atanh, std::atanh(x));
ON_FLOATS(Cosh, cosh, std::cosh(x));
ON_FLOATS(Sinh, sinh, std::sinh(x));
ON_FLOATS(Tan, tan, std::tan(x));

ON_VECTORS(Ceil, ceil, std::ceil(x));
ON_VECTORS(Cos, cos, std::cos(x));
ON_VECTORS(Floor, floor, std::floor(x));
ON_VECTORS(Log, log, std::log(x));
ON_VECTORS(Round, round, std::nearbyint(x));
ON_VECTORS(Rsqrt, rsqrt, 1 / std::sqrt(x));
ON_VECTORS(Sin, sin, std::sin(x));
ON_VECTORS(Sqrt, sqrt, std::sqrt(x));
ON_VECTORS(Erf, erf, std::erf(x));
ON_VECTORS(Expm1, expm1, std::expm1(x));
ON_VECTORS(Log1p, log1p, std::log1p(x));
ON_VECTORS(Softplus, softplus, x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x)));
ON_VECTORS(Exp, exp, std::exp(x));
ON_VECTORS(Gelu, gelu, x / 2 * std::erfc(-x / std::numbers::sqrt2));
ON_VECTORS(GeluTanh, gelu_tanh,
           x / 2 * (1 + std::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))));
ON_VECTORS(HardSwish, hard_swish, std::clamp(x / 6 + 0.5, 0.0, 1.0) * x);
ON_VECTORS(Sigmoid, sigmoid, 1 / (1 + std::exp(-x)));
ON_VECTORS(Silu, silu, x / (1 + std::exp(-x)));
ON_VECTORS(Tanh, tanh, std::tanh(x));

PLAIN_KERNEL(Cast, cast, cast);
SHARING_KERNEL(Clamp, clamp, kWalksFloats, clamp);
SHARING_KERNEL(Elu, elu, kWalksFloats, elu);
SHARING_KERNEL(LeakyRelu, leaky_relu, kWalksFloats, leakyRelu);
PLAIN_KERNEL(Not, not, complement);

} // namespace model_mlir::kernels
