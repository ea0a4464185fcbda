// Element types as C++ types, and conversions between them.

#ifndef MODEL_MLIR_OPS_SCALARS_H
#define MODEL_MLIR_OPS_SCALARS_H

#include "model-mlir/Ops/Tensor.h"

#include <bit>
#include <cmath>
#include <limits>

namespace model_mlir {

struct Half {
  uint16_t bits;

  Half() = default;
  explicit Half(float value) {
    auto word = std::bit_cast<uint32_t>(value);
    float size = std::abs(value);
    uint32_t rest = word & 0x7FFFFFFF;
    if (size >= 65520.0F || value != value)
      rest = value != value ? 0x7E00 : 0x7C00;
    else if (size < 0x1p-14F) // Adding a half leaves the rounded subnormal in the low bits.
      rest = std::bit_cast<uint32_t>(size + 0.5F) - 0x3F000000;
    else
      rest = (rest - 0x38000000 + 0xFFF + (rest >> 13 & 1)) >> 13;
    bits = uint16_t((word >> 16 & 0x8000) | rest);
  }
  explicit operator float() const {
    uint32_t rest = (bits & 0x7FFFU) << 13;
    float size = rest >= 0x0F800000 ? std::bit_cast<float>(rest | 0x7F800000)
                                    : std::bit_cast<float>(rest) * 0x1p112F;
    return bits & 0x8000 ? -size : size;
  }
};

struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value) {
    auto word = std::bit_cast<uint32_t>(value);
    bits = uint16_t(value != value ? word >> 16 | 0x40 : (word + 0x7FFF + (word >> 16 & 1)) >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t(bits) << 16); }
};

/// A byte that is true unless it is zero. Unlike bool, any byte is a valid one.
struct Boolean {
  uint8_t byte;
};

/// Floats become integers by truncation, saturating, with NaN as zero. Integers wrap.
template <typename To, typename From> To convert(From value) {
  if constexpr (std::is_same_v<From, Boolean>) {
    return convert<To>(int32_t(value.byte != 0));
  } else if constexpr (!std::is_arithmetic_v<From>) {
    return convert<To>(float(value));
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return {value != 0};
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(float(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    return value != value                 ? To(0)
           : value <= From(Limits::min()) ? Limits::min()
           : value >= From(Limits::max()) ? Limits::max()
                                          : To(value);
  } else {
    return To(value); // NOLINT(bugprone-signed-char-misuse): int8_t is a number here.
  }
}

/// Calls `fn` with a zero of the C++ type that stores `type`.
template <typename Fn> decltype(auto) withType(DType type, Fn &&fn) {
  switch (type) {
  case DType::F32: return fn(float());
  case DType::F64: return fn(double());
  case DType::F16: return fn(Half());
  case DType::BF16: return fn(BFloat16());
  case DType::I8: return fn(int8_t());
  case DType::I16: return fn(int16_t());
  case DType::I32: return fn(int32_t());
  case DType::I64: return fn(int64_t());
  case DType::U8: return fn(uint8_t());
  case DType::U16: return fn(uint16_t());
  case DType::U32: return fn(uint32_t());
  case DType::U64: return fn(uint64_t());
  default: return fn(Boolean());
  }
}

template <typename T> T loadElement(const Tensor &tensor, int64_t index) {
  return withType(tensor.type,
                  [&](auto zero) { return convert<T>(tensor.as<decltype(zero)>()[index]); });
}

template <typename T> void storeElement(const Tensor &tensor, int64_t index, T value) {
  withType(tensor.type,
           [&](auto zero) { tensor.as<decltype(zero)>()[index] = convert<decltype(zero)>(value); });
}

} // namespace model_mlir

#endif
