// The vectorised inner loops of the quantized kernels. As those of Simd.h, each is compiled for
// several instruction sets, and runs on the calling thread.

#ifndef MODEL_MLIR_LIB_RUNTIME_SIMD_QUANTIZED_H
#define MODEL_MLIR_LIB_RUNTIME_SIMD_QUANTIZED_H

#include "Simd/Simd.h"

#include <numeric>

namespace model_mlir::simd {

/// Where floats go: quantize(clamp(activation(value + bias + residual), min, max)). The residual is
/// laid out as the result, and either may be floats or bytes.
struct Destination {
  void *data;
  Uniform type;
  /// The elements from one row to the next.
  int64_t stride = 0;
  const float *bias = nullptr;
  const void *residual = nullptr;
  Uniform residualType = {};
  Activation activation = Activation::None;
  float min = -INFINITY, max = INFINITY;

  /// The part that starts at this row and column.
  Destination at(int64_t row, int64_t column) const {
    Destination part = *this;
    const int64_t offset = row * stride + column;
    part.data = static_cast<std::byte *>(data) + offset * byteWidth(type.type);
    if (bias)
      part.bias += column;
    if (residual)
      part.residual =
          static_cast<const std::byte *>(residual) + offset * byteWidth(residualType.type);
    return part;
  }
};

/// Writes `rows` rows of `count` values, which lie `stride` apart, and which it may overwrite.
void deliver(float *values, int64_t rows, int64_t stride, int64_t count, const Destination &to);

/// The least and the greatest of some floats and zero. Both are NaN unless all are finite.
struct Range {
  float low = 0, high = 0;

  Range joined(Range other) const {
    return std::isnan(other.low) ? other
                                 : Range{std::min(low, other.low), std::max(high, other.high)};
  }
  /// The ui8 that spans it, as ONNX's DynamicQuantizeLinear chooses it.
  Uniform spanned() const {
    const float scale = (high - low) / 255;
    if (!(scale > 0))
      return {scale == 0 ? 1 : scale, 0, DType::U8};
    return {scale, int16_t(std::min(std::nearbyint(-low / scale), 255.0F)), DType::U8};
  }
};
Range rangeOf(const float *x, int64_t count);

void quantize(const float *x, Uniform type, void *y, int64_t count);
void dequantize(const void *x, Uniform type, float *y, int64_t count);
/// y[i] = table[x[i]], with 256 entries.
void lookUp(const uint8_t *x, const uint8_t *table, uint8_t *y, int64_t count);
/// y[i] = the greatest of rows[r][i], which are i8 or ui8.
void greatestBytes(const uint8_t *const *rows, int64_t numRows, DType type, uint8_t *y,
                   int64_t count);

/// What the bytes in a row of a left operand, or in a group of them, stand for.
struct Rounding {
  float scale;
  /// The zero point of a whole row. For a group, minus its sum.
  int32_t offset;
};

/// Rounds each `group` of the floats to i8, in multiples of its greatest magnitude over 127. The
/// last group is filled up with zeros.
void roundGroups(const float *x, int64_t count, int64_t group, int8_t *y, Rounding *roundings);

/// The instructions that multiply bytes, from the slowest.
enum class ByteProducts : uint8_t {
  Widened,
  /// x86's sums of two products, which saturate at 16 bits.
  Pairs,
  /// VNNI.
  Dots,
  /// dotprod and i8mm.
  ArmDots,
  ArmMatrices,
};
bool canMultiplyWith(ByteProducts products);
inline ByteProducts quickestProducts() {
  auto products = ByteProducts::ArmMatrices;
  while (!canMultiplyWith(products))
    products = ByteProducts(int(products) - 1);
  return products;
}

/// The fewest words of 32 bits that hold whole quads: four integers, one for each byte. The first
/// quads have the low bits of a word's bytes each, and the others fill the high bits in turn.
struct Block {
  /// `count` bits of each byte of a word, from bit `first`.
  struct Piece {
    int word, first, count;
  };

  constexpr int quads() const { return 8 / std::gcd(bits, 8); }
  constexpr int words() const { return quads() * bits / 8; }
  /// Where a quad's bits go on, after so many. Bytes have a word for each quad, past the block too.
  constexpr Piece piece(int quad, int done) const {
    if (quad < words() || bits == 8)
      return {quad, 0, bits};
    const int index = (quad - words()) * bits + done, first = bits + index % (8 - bits);
    return {index / (8 - bits), first, std::min(8 - first, bits - done)};
  }

  int bits;
};

/// Calls `use.operator()<Bits>()` for a weight's width.
template <typename Use> void withBits(int64_t bits, const Use &use) {
  switch (bits) {
  case 4: return use.template operator()<4>();
  case 5: return use.template operator()<5>();
  case 6: return use.template operator()<6>();
  default: return use.template operator()<8>();
  }
}

/// How a panel of quantized weights lies in memory. It has panelWidth() columns. A column is `runs`
/// runs of integers, each in whole blocks, and the columns' words alternate.
///
/// Without `grouped`, the integers are i8 and the runs are the taps of a window. The panel starts
/// with each column's scale, then each one's zero point, then the sum of each one's integers less
/// the zero point, all in 32 bits.
/// - For Pairs, a run's words are sorted: first couples whose products with any ui8 add up within
///   16 bits, then words that do so alone, then the rest. Right before the words, in 32 bits,
///   come the first feature of each, and the indices at which the second and third kinds start. The
///   panel's header ends with each column's sum over the third kind of 128 w for a positive weight
///   w, and 127 w for a negative one.
/// - For ArmMatrices, the columns alternate two words at a time.
///
/// With it, each run is a group, and its integers are raised by half their range to be unsigned. A
/// run starts with the columns' scales and then their zero points, where it has them. If it has no
/// scales, the panel starts with them.
struct PanelLayout {
  int64_t width, runs, depth;
  /// The integers of a column. The last group may be short.
  int64_t features;
  int64_t bits = 8;
  bool grouped = false, hasZeros = false;
  /// Of a group's scale: 4 for f32, 2 for bf16, or 0.
  int64_t scaleBytes = 0;
  ByteProducts products = quickestProducts();

  /// The bytes that the left operand must be made of.
  DType inputType() const {
    return grouped || products >= ByteProducts::ArmDots ? DType::I8 : DType::U8;
  }
  int64_t words() const {
    const Block block{int(bits)};
    const int64_t count = divideUp(depth, 4 * block.quads()) * block.words();
    return !grouped && products == ByteProducts::ArmMatrices ? roundUp(count, 2) : count;
  }
  int64_t headerBytes() const {
    return 4 * width * (grouped ? !scaleBytes : products == ByteProducts::Pairs ? 4 : 3);
  }
  int64_t runHeaderBytes() const {
    return grouped                           ? width * (scaleBytes + hasZeros)
           : products == ByteProducts::Pairs ? roundUp(4 * (words() + 2), 64)
                                             : 0;
  }
  int64_t runBytes() const { return runHeaderBytes() + width * 4 * words(); }
  int64_t bytes() const { return headerBytes() + runs * runBytes(); }
};

/// A product of bytes and packed weights, whose sums are exact in integers.
struct IntegerGemm {
  int64_t rows, columns;
  /// Each run of a row is read up to a multiple of 4 bytes.
  const uint8_t *a;
  int64_t aStride;
  /// One for each row or, with a stride of 0, for all. A grouped row has one for each run.
  const Rounding *roundings;
  int64_t roundingStride;
  PanelLayout layout;
  const std::byte *panels;
  Destination destination;
  /// Where the rows start within `a`, in place of aStride, and the taps within a row.
  const int64_t *rowOffsets = nullptr;
  const int64_t *tapOffsets = nullptr;

  /// A destination of i32 gets the sums of a whole weight as they are.
  bool keepsIntegers() const { return destination.type.type == DType::I32; }
};
void integerGemm(const IntegerGemm &problem);

/// Writes the floats that a grouped panel stands for, as a panel for `gemm`.
void expandPanel(const PanelLayout &layout, const std::byte *panel, float *floats);
/// y = x times the floats that a grouped panel stands for.
void multiplyByPanel(const float *x, const PanelLayout &layout, const std::byte *panel, float *y);

} // namespace model_mlir::simd

#endif
