// Element types, shapes and the limits on them.

#ifndef MODEL_MLIR_OPS_TYPES_H
#define MODEL_MLIR_OPS_TYPES_H

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

namespace model_mlir {

/// The numbers are stored in programs: append only.
enum class DType : uint8_t { F32, F64, F16, BF16, I8, I16, I32, I64, U8, U16, U32, U64, Bool };
constexpr unsigned kNumDTypes = 13;

constexpr size_t byteWidth(DType type) {
  constexpr uint8_t kWidths[kNumDTypes] = {4, 8, 2, 2, 1, 2, 4, 8, 1, 2, 4, 8, 1};
  return kWidths[size_t(type)];
}

constexpr std::string_view nameOf(DType type) {
  constexpr const char *kNames[kNumDTypes] = {"f32", "f64", "f16", "bf16", "i8",  "i16", "i32",
                                              "i64", "u8",  "u16", "u32",  "u64", "bool"};
  return kNames[size_t(type)];
}

using TypeSet = uint32_t;

template <typename... Types> constexpr TypeSet typeSet(Types... types) {
  return ((TypeSet(1) << unsigned(types)) | ...);
}
constexpr bool contains(TypeSet set, DType type) { return (set & typeSet(type)) != 0; }

constexpr TypeSet kF32Type = typeSet(DType::F32);
constexpr TypeSet kI64Type = typeSet(DType::I64);
constexpr TypeSet kBoolType = typeSet(DType::Bool);
constexpr TypeSet kWeightTypes = typeSet(DType::F32, DType::F16, DType::BF16);
constexpr TypeSet kCacheTypes = typeSet(DType::F32, DType::F16);
constexpr TypeSet kFloatTypes = kWeightTypes | typeSet(DType::F64);
constexpr TypeSet kIndexTypes = typeSet(DType::I32, DType::I64);
constexpr TypeSet kSignedTypes = kIndexTypes | typeSet(DType::I8, DType::I16);
constexpr TypeSet kIntegerTypes =
    kSignedTypes | typeSet(DType::U8, DType::U16, DType::U32, DType::U64);
constexpr TypeSet kNumberTypes = kFloatTypes | kIntegerTypes;
constexpr TypeSet kBitTypes = kIntegerTypes | kBoolType;
constexpr TypeSet kFloatOrBoolTypes = kFloatTypes | kBoolType;
constexpr TypeSet kF32OrBoolTypes = kF32Type | kBoolType;
constexpr TypeSet kAnyType = kNumberTypes | kBoolType;

constexpr TypeSet kI8Type = typeSet(DType::I8);
constexpr TypeSet kByteTypes = typeSet(DType::I8, DType::U8);
constexpr TypeSet kF32OrByteTypes = kF32Type | kByteTypes;

constexpr bool isFloat(DType type) { return contains(kFloatTypes, type); }

/// What the bytes of a quantized tensor stand for: (byte - zeroPoint) * scale. With the type F32,
/// the tensor is not quantized. A program stores these bits as an integer attribute.
struct Uniform {
  float scale = 1;
  int16_t zeroPoint = 0;
  DType type = DType::F32;
  uint8_t unused = 0;

  bool isQuantized() const { return type != DType::F32; }
  int lowest() const { return type == DType::I8 ? -128 : 0; }
  bool isValid() const {
    return !isQuantized() || ((type == DType::I8 || type == DType::U8) && scale > 0 &&
                              zeroPoint >= lowest() && zeroPoint <= lowest() + 255);
  }
  bool operator==(const Uniform &) const = default;
};

constexpr size_t kMaxRank = 8;
/// Marks a dimension that is not known until run time.
constexpr int64_t kDynamic = -1;

using Ints = std::span<const int64_t>;

/// One element for each dimension, with no heap. Callers keep it within kMaxRank.
template <typename T> class PerAxis {
public:
  PerAxis() = default;
  PerAxis(std::initializer_list<T> values) : PerAxis(std::span(values.begin(), values.size())) {}
  PerAxis(std::span<const T> values) : count(values.size()) {
    std::ranges::copy(values, items.begin());
  }
  static PerAxis filled(size_t size, T value) {
    PerAxis result;
    result.count = size;
    std::fill_n(result.items.begin(), size, value);
    return result;
  }

  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T *begin() { return items.data(); }
  T *end() { return items.data() + count; }
  const T *begin() const { return items.data(); }
  const T *end() const { return items.data() + count; }
  T &operator[](size_t axis) { return items[axis]; }
  const T &operator[](size_t axis) const { return items[axis]; }
  T &back() { return items[count - 1]; }
  const T &back() const { return items[count - 1]; }
  // NOLINTNEXTLINE(readability-identifier-naming): as in the standard containers.
  void push_back(T value) { items[count++] = value; }

  std::span<const T> span() const { return {items.data(), count}; }
  PerAxis slice(size_t first, size_t last) const { return span().subspan(first, last - first); }
  bool operator==(const PerAxis &other) const { return std::ranges::equal(span(), other.span()); }

private:
  std::array<T, kMaxRank> items{};
  size_t count = 0;
};

using Shape = PerAxis<int64_t>;

/// The product of dimensions [first, last). The shape must have passed `byteSize`.
inline int64_t product(const Shape &shape, size_t first = 0, size_t last = kMaxRank) {
  int64_t result = 1;
  for (size_t i = first; i < std::min(last, shape.size()); ++i)
    result *= shape[i];
  return result;
}

/// Gives nothing if a dimension is negative, or if those that are not zero overflow together.
/// With 32-bit pointers, that is from 2 GiB on.
inline std::optional<int64_t> byteSize(DType type, Ints shape) {
  auto bytes = ptrdiff_t(byteWidth(type));
  bool empty = false;
  for (int64_t size : shape) {
    empty |= size == 0;
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      return std::nullopt;
  }
  return empty ? 0 : int64_t(bytes);
}

constexpr int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t roundUp(int64_t a, int64_t b) { return divideUp(a, b) * b; }

} // namespace model_mlir

#endif
