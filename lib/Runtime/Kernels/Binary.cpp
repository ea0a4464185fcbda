#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

/// Applies `function` to each pair of elements, in their wide type.
template <typename Function> Status zip(const Call &call, const Function &function) {
  StridedWalk<2> walk = broadcastWalk<2>(call);
  withWideType(call.input(0).type, [&]<typename T>(T) {
    if constexpr (std::is_invocable_v<Function, T, T>) {
      walk.inParallel(call.pool(), [&](int64_t offset, const auto &from, int64_t total) {
        T a[kChunk], b[kChunk];
        for (int64_t done = 0; done < total; done += kChunk) {
          int64_t count = std::min(kChunk, total - done);
          widen(call.input(0), from[0] + done * walk.steps()[0], walk.steps()[0], count, a);
          widen(call.input(1), from[1] + done * walk.steps()[1], walk.steps()[1], count, b);
          for (int64_t i = 0; i < count; ++i)
            a[i] = T(function(a[i], b[i]));
          narrow(a, count, call.output(), offset + done);
        }
      });
    }
  });
  return {};
}

/// As `zip`, but f32 takes the vectorised `kind`, and then a clamp.
template <typename Function>
Status zip(const Call &call, const Function &function, Elementwise kind, float min = -INFINITY,
           float max = INFINITY) {
  if (call.input(0).type != DType::F32)
    return zip(call, function);
  const bool clamps = min != -INFINITY || max != INFINITY;
  const StridedWalk<2> walk = broadcastWalk<2>(call);
  auto run = [&](int64_t offset, const auto &from, int64_t count, int64_t runs) {
    auto operand = [&](size_t i) {
      return simd::Operand{call.data(i) + from[i], walk.steps()[i], walk.pitches()[i]};
    };
    float *y = call.output().as() + offset;
    simd::apply(kind, {operand(0), operand(1)}, y, count, runs, count);
    if (clamps)
      simd::activate(y, y, count * runs, Activation::None, min, max);
  };
  call.pool().forRanges(call.output().size(), 1, [&](int64_t first, int64_t last) {
    // The clamp finds so many elements still in the cache.
    for (const int64_t piece = clamps ? 4096 : last - first; first < last; first += piece)
      walk.over(first, std::min(first + piece, last), run);
  });
  return {};
}

/// Integers wrap around.
template <typename Op>
Status arithmetic(const Call &call, Elementwise kind, float min = -INFINITY, float max = INFINITY) {
  auto wide = [=]<typename T>(T a, T b) {
    if constexpr (std::integral<T>)
      return Op()(uint64_t(a), uint64_t(b));
    else
      return std::min<T>(std::max<T>(Op()(a, b), min), max);
  };
  return zip(call, wide, kind, min, max);
}

enum class Division : uint8_t { Truncate, Floor, Remainder, Modulo };

template <Division Kind, typename T> T divide(T a, T b) {
  T quotient, remainder;
  if constexpr (std::integral<T>) {
    // The divisor was checked, but one in a file that is cut meanwhile reads as 0.
    bool negates = (std::is_signed_v<T> && b == T(-1)) || b == 0;
    quotient = negates ? T(0 - uint64_t(a)) : a / b;
    remainder = negates ? 0 : a % b;
  } else {
    remainder = std::fmod(a, b);
    quotient = b == 0 ? a / b : std::nearbyint((a - remainder) / b);
  }
  bool opposite = remainder != 0 && (remainder < T(0)) != (b < T(0));
  if constexpr (std::floating_point<T>)
    if (Kind == Division::Modulo && remainder == 0)
      return std::copysign(T(0), b);
  return Kind == Division::Truncate             ? quotient
         : Kind == Division::Floor              ? quotient - opposite
         : Kind == Division::Modulo && opposite ? remainder + b
                                                : remainder;
}

template <Division Kind> Status division(const Call &call) {
  const Tensor &divisor = call.input(1);
  if (Kind == Division::Truncate && isFloat(divisor.type))
    return arithmetic<std::divides<>>(call, Elementwise::Div);
  for (int64_t i = 0; !isFloat(divisor.type) && i < divisor.size(); ++i)
    if (loadElement<int64_t>(divisor, i) == 0)
      return makeError("an integer is divided by zero");
  return zip(call, [](auto a, auto b) { return divide<Kind>(a, b); });
}

template <typename T> T power(T base, T exponent) {
  if constexpr (std::floating_point<T>) {
    return exponent == 2 ? base * base : std::pow(base, exponent);
  } else {
    if (exponent < T(0))
      return base == 1 || base == T(-1) ? (exponent & 1 ? base : 1) : 0;
    uint64_t result = 1;
    for (auto square = uint64_t(base); exponent != 0; exponent >>= 1, square *= square)
      result *= exponent & 1 ? square : 1;
    return T(result);
  }
}

Status gated(const Call &call) {
  Activation activation = call.attrs<GatedAttrs>().activation;
  StridedWalk<2> walk = broadcastWalk<2>(call);
  auto [gateStep, valueStep] = walk.steps();
  walk.inParallel(call.pool(), [&, gateStep = gateStep, valueStep = valueStep](
                                   int64_t offset, const auto &from, int64_t count) {
    const float *gate = call.data(0) + from[0], *value = call.data(1) + from[1];
    float *result = call.output().as() + offset;
    if (gateStep && valueStep)
      return simd::gated(gate, value, result, count, activation);
    for (int64_t i = 0; i < count; ++i)
      simd::gated(gate + i * gateStep, value + i * valueStep, result + i, 1, activation);
  });
  return {};
}

Status where(const Call &call) {
  StridedWalk<3> walk = broadcastWalk<3>(call);
  const auto steps = walk.steps();
  withWidth(call.output().type, [&]<typename Word>(Word) {
    walk.inParallel(call.pool(), [&](int64_t offset, const auto &from, int64_t count) {
      const uint8_t *condition = call.data<uint8_t>(0) + from[0];
      const Word *a = call.data<Word>(1) + from[1], *b = call.data<Word>(2) + from[2];
      Word *result = call.output().as<Word>() + offset;
      for (int64_t i = 0; i < count; ++i)
        result[i] = condition[i * steps[0]] ? a[i * steps[1]] : b[i * steps[2]];
    });
  });
  return {};
}

} // namespace

#define ON_ANY(Name, mnemonic, expression)                                                         \
  PLAIN_KERNEL(Name, mnemonic, [](const Call &call) {                                              \
    return zip(call, [](auto a, auto b) { return expression; });                                   \
  })
#define ON_BITS(Name, mnemonic, expression)                                                        \
  PLAIN_KERNEL(Name, mnemonic, [](const Call &call) {                                              \
    return zip(call, []<std::integral T>(T a, T b) { return expression; });                        \
  })

SHARING_KERNEL(Add, add, kWalksInputs, [](const Call &call) {
  return arithmetic<std::plus<>>(call, Elementwise::Add, call.attrs<AddAttrs>().min,
                                 call.attrs<AddAttrs>().max);
});
SHARING_KERNEL(Sub, sub, kWalksInputs,
               [](const Call &call) { return arithmetic<std::minus<>>(call, Elementwise::Sub); });
SHARING_KERNEL(Mul, mul, kWalksInputs, [](const Call &call) {
  return arithmetic<std::multiplies<>>(call, Elementwise::Mul);
});
SHARING_KERNEL(Div, div, kWalksFloats, division<Division::Truncate>);
PLAIN_KERNEL(FloorDiv, floor_div, division<Division::Floor>);
PLAIN_KERNEL(Mod, mod, division<Division::Modulo>);
PLAIN_KERNEL(Rem, rem, division<Division::Remainder>);
SHARING_KERNEL(Max, max, kWalksInputs, [](const Call &call) {
  return zip(call, [](auto a, auto b) { return a > b || a != a ? a : b; }, Elementwise::Max);
});
SHARING_KERNEL(Min, min, kWalksInputs, [](const Call &call) {
  return zip(call, [](auto a, auto b) { return a < b || a != a ? a : b; }, Elementwise::Min);
});
SHARING_KERNEL(Gated, gated, kWalksInputs, gated);
SHARING_KERNEL(Where, where, kWalksInputs, where);

ON_ANY(Pow, pow, power(a, b));
ON_ANY(Equal, equal, a == b);
ON_ANY(Less, less, a < b);
ON_ANY(LessEqual, less_equal, a <= b);
ON_BITS(And, and, (a & b));
ON_BITS(Or, or, a | b);
ON_BITS(Xor, xor, a ^ b);
ON_BITS(ShiftLeft, shift_left, uint64_t(b) < 64 ? uint64_t(a) << b : 0);
ON_BITS(ShiftRight, shift_right, uint64_t(b) < 64 ? a >> b : a >> 63 >> 1);

} // namespace model_mlir::kernels
