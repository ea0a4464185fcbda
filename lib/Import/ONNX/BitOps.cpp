// The operators that read numbers out of bits: BitCast and DequantizePacked.

#include "Node.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Quantization/StoredWeights.h"

namespace mlir::model::onnx {
namespace {

/// A binary float of IEEE 754. Every step between it and its bits, an i64, is exact in f64.
class FloatFormat {
public:
  FloatFormat(Node &n, DType type)
      : n(n), type(type), width(int64_t(8 * byteWidth(type))),
        exponentBits(type == DType::F64   ? 11
                     : type == DType::F16 ? 5
                                          : 8),
        top((int64_t(1) << exponentBits) - 1), unit(int64_t(1) << (width - 1 - exponentBits)) {}

  Value decode(Value bits) const {
    Value magnitude = n.op<AndOp>(bits, integer(top * unit + (unit - 1))),
          exponent = n.div(magnitude, integer(unit));
    Value steps = n.sub(magnitude, offset(exponent));
    Value value = n.mul(n.mul(n.cast(steps, DType::F64), 1 / double(unit)), powers(exponent));
    value = n.where(n.op<LessOp>(integer(top * unit), magnitude), n.scalarLike(value, NAN), value);
    return n.cast(n.where(n.op<EqualOp>(magnitude, bits), value, n.op<NegOp>(value)), type);
  }

  Value encode(Value floats) const {
    Value x = n.cast(floats, DType::F64), magnitude = n.op<AbsOp>(x), exponent = integer(0);
    n.require(n.op<EqualOp>(x, x), "BitCast cannot read the bits of a NaN");
    for (int64_t step = (top + 1) / 2; step > 0; step /= 2) {
      Value greater = n.add(exponent, integer(step));
      exponent = n.where(n.op<LessEqualOp>(powers(greater), magnitude), greater, exponent);
    }
    // The least exponent has no leading 1, and the powers of the next.
    Value steps = n.cast(n.mul(n.div(magnitude, powers(exponent)), double(unit)), DType::I64);
    Value bits = n.add(n.where(n.op<EqualOp>(exponent, integer(top)), integer(unit), steps),
                       offset(exponent));
    Value zero = n.scalarLike(x, 0);
    Value isNegative = n.op<LessOp>(n.add(x, n.div(n.scalarLike(x, 1), x)), zero);
    return n.where(isNegative, n.op<OrOp>(bits, integer(INT64_MIN >> (64 - width))), bits);
  }

private:
  Value integer(int64_t value) const { return n.ints(value, DType::I64, Shape()); }
  Value offset(Value exponent) const {
    return n.mul(n.op<MaxOp>(n.add(exponent, -1), integer(0)), integer(unit));
  }
  Value powers(Value exponent) const {
    auto table = llvm::map_to_vector(iota(0, top + 1), [&](int64_t biased) {
      return biased == top ? INFINITY
                           : std::ldexp(1.0, int(std::max<int64_t>(biased, 1) - top / 2));
    });
    return n.gather(n.constant(DType::F64, {top + 1}, table), exponent);
  }

  Node &n;
  DType type;
  int64_t width, exponentBits, top, unit;
};

void bitCast(Node &n) {
  Value x = n.input(0);
  const DType from = dtypeOf(x), to = dtypeFor(n.integer("to"));
  if (byteWidth(from) != byteWidth(to))
    fail(nameOf(from), " and ", nameOf(to), " differ in width");
  if (std::optional<ConstantData> data = ConstantData::of(x))
    return n.output(
        n.constant(copyConstant(tensorType(n.context(), to, data->shape), data->bytes())));
  if (from != to && isFloat(from))
    x = FloatFormat(n, from).encode(x);
  n.output(from != to && isFloat(to) ? FloatFormat(n, to).decode(n.cast(x, DType::I64))
                                     : n.cast(x, to));
}

/// The fields of GGUF's blocks, each as a row of floats for each block.
class Blocks {
public:
  Blocks(Node &n, Value bytes) : n(n), bytes(bytes) {}

  /// Cuts `count` bytes into runs. Of each run it gives the lowest `bits` of every byte, then the
  /// next ones, and so on.
  Value planes(int64_t at, int64_t count, int64_t bits = 8, int64_t run = 1) const {
    const int64_t blocks = sizesOf(bytes)[0];
    const IntList shifts =
        llvm::map_to_vector(iota(0, 8 / bits), [&](int64_t i) { return i * bits; });
    Value runs = n.reshape(n.slice(bytes, 1, at, at + count), {blocks, count / run, 1, run});
    Value shifted = n.op<ShiftRightOp>(runs, n.ints(shifts, DType::U8, Shape{8 / bits, 1}));
    return n.cast(n.flattenFrom(n.op<AndOp>(shifted, n.scalar(DType::U8, (1 << bits) - 1)), 1),
                  DType::F32);
  }
  /// Puts higher bits, which count `weight` each, above those of `low`.
  Value above(Value low, Value high, double weight) const {
    return n.add(low, n.mul(high, weight));
  }
  Value signedBytes(int64_t at, int64_t count) const {
    return n.cast(n.cast(n.slice(bytes, 1, at, at + count), DType::I8), DType::F32);
  }
  Value half(int64_t at) const {
    Value bits = n.cast(above(planes(at, 1), planes(at + 1, 1), 256), DType::I64);
    return n.cast(FloatFormat(n, DType::F16).decode(bits), DType::F32);
  }
  Value lookUp(Value codes, ArrayRef<double> table) const {
    return n.gather(n.constant(DType::F32, {int64_t(table.size())}, table),
                    n.cast(codes, DType::I32));
  }
  /// `codes * scales + offsets`, where each scale serves an equal part of the block.
  Value scaled(Value codes, Value scales, Value offsets = {}) const {
    const Shape sizes = sizesOf(codes);
    const int64_t groups = sizesOf(scales)[1];
    Value values =
        n.mul(n.reshape(codes, {sizes[0], groups, sizes[1] / groups}), n.unsqueeze(scales, {2}));
    return offsets ? n.add(values, n.unsqueeze(offsets, {2})) : values;
  }

  Value nibbles(int64_t at, int64_t count = 16) const { return planes(at, count, 4, 16); }
  Value fiveBits(int64_t at) const { return above(nibbles(at + 4), planes(at, 4, 1), 16); }
  Value nonlinear(Value codes) const {
    return lookUp(codes,
                  {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113});
  }
  Value smallFloats() const {
    auto powers =
        llvm::map_to_vector(iota(0, 256), [](int64_t e) { return std::ldexp(1.0, int(e) - 128); });
    return scaled(lookUp(nibbles(1), {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}),
                  lookUp(planes(0, 1), powers));
  }
  /// Q4_K and Q5_K have eight scales and eight minima of 6 bits, in twelve bytes.
  Value withMinima(Value codes) const {
    auto sixBits = [&](int64_t which) {
      Value high = n.slice(planes(4 + 4 * which, 4, 2, 4), 1, 12, 16);
      return n.concat({above(planes(4 + 4 * which, 4), high, -64),
                       above(n.slice(planes(12, 4, 4, 4), 1, 4 * which, 4 * which + 4), high, 16)},
                      1);
    };
    return scaled(codes, n.mul(half(0), sixBits(0)), n.op<NegOp>(n.mul(half(2), sixBits(1))));
  }

private:
  Node &n;
  Value bytes;
};

struct PackedFormat {
  int64_t elements, bytes;
  Value (*decode)(Node &, const Blocks &);
};

const std::map<Text, PackedFormat> &packedFormats() {
  using B = const Blocks &;
  static const std::map<Text, PackedFormat> formats = {
      {"gguf:q4_0",
       {32, 18, [](Node &n, B b) { return b.scaled(n.add(b.nibbles(2), -8), b.half(0)); }}},
      {"gguf:q4_1",
       {32, 20, [](Node &, B b) { return b.scaled(b.nibbles(4), b.half(0), b.half(2)); }}},
      {"gguf:q5_0",
       {32, 22, [](Node &n, B b) { return b.scaled(n.add(b.fiveBits(2), -16), b.half(0)); }}},
      {"gguf:q5_1",
       {32, 24, [](Node &, B b) { return b.scaled(b.fiveBits(4), b.half(0), b.half(2)); }}},
      {"gguf:q8_0",
       {32, 34, [](Node &, B b) { return b.scaled(b.signedBytes(2, 32), b.half(0)); }}},
      {"gguf:q8_1",
       {32, 36, [](Node &, B b) { return b.scaled(b.signedBytes(4, 32), b.half(0)); }}},
      {"gguf:iq4_nl",
       {32, 18, [](Node &, B b) { return b.scaled(b.nonlinear(b.nibbles(2)), b.half(0)); }}},
      {"gguf:mxfp4", {32, 17, [](Node &, B b) { return b.smallFloats(); }}},
      {"gguf:q2_k",
       {256, 84,
        [](Node &n, B b) {
          Value both = b.nibbles(0);
          return b.scaled(b.planes(16, 64, 2, 32), n.mul(b.half(80), n.slice(both, 1, 0, 16)),
                          n.op<NegOp>(n.mul(b.half(82), n.slice(both, 1, 16, 32))));
        }}},
      {"gguf:q3_k",
       {256, 110,
        [](Node &n, B b) {
          Value codes = b.above(b.planes(32, 64, 2, 32), b.planes(0, 32, 1, 32), 4),
                scales = b.above(b.planes(96, 8, 4, 8), b.planes(104, 4, 2, 4), 16);
          return b.scaled(n.add(codes, -4), n.mul(b.half(108), n.add(scales, -32)));
        }}},
      {"gguf:q4_k", {256, 144, [](Node &, B b) { return b.withMinima(b.planes(16, 128, 4, 32)); }}},
      {"gguf:q5_k",
       {256, 176,
        [](Node &, B b) {
          return b.withMinima(b.above(b.planes(48, 128, 4, 32), b.planes(16, 32, 1, 32), 16));
        }}},
      {"gguf:q6_k",
       {256, 210,
        [](Node &n, B b) {
          Value codes = b.above(b.planes(0, 128, 4, 64), b.planes(128, 64, 2, 32), 16);
          return b.scaled(n.add(codes, -32), n.mul(b.half(208), b.signedBytes(192, 16)));
        }}},
      {"gguf:iq4_xs",
       {256, 136,
        [](Node &n, B b) {
          Value scales = b.above(b.planes(4, 4, 4), b.planes(2, 2, 2), 16);
          return b.scaled(b.nonlinear(b.nibbles(8, 128)), n.mul(b.half(0), n.add(scales, -32)));
        }}},
  };
  return formats;
}

/// Q4_0 and Q8_0 are the dialect's own weights, in another order.
Value keptQuantized(Node &n, Bytes packed, const IntList &shape, int64_t bits) {
  constexpr int64_t kBlock = 32;
  const int64_t features = shape.back(), blockBytes = 2 + kBlock * bits / 8,
                rows = int64_t(packed.size()) / blockBytes * kBlock / features;
  auto block = [&](int64_t row, int64_t group) {
    return packed.data() + (row * features / kBlock + group) * blockBytes;
  };
  auto integer = [&](int64_t row, int64_t k) {
    const std::byte *codes = block(row, k / kBlock) + 2;
    return bits == 8 ? int8_t(codes[k % kBlock])
                     : (int(codes[k % 16]) >> k % kBlock / 16 * 4 & 15) - 8;
  };
  auto scale = [&](int64_t row, int64_t group) {
    uint16_t half = 0;
    std::memcpy(&half, block(row, group), sizeof(half));
    return loadElement<float>({DType::F16, {}, &half}, 0);
  };
  return buildWeight(
      n, {{rows, features}, bits, kBlock, DType::F16, integer, scale, [](int64_t, int64_t) {
            return 0;
          }});
}

void dequantizePacked(Node &n) {
  const Text name = n.text("format");
  const IntList shape = n.integers("shape");
  const DType type = n.type("output_dtype", DType::F32);
  auto found = packedFormats().find(name);
  if (found == packedFormats().end())
    fail("the format '", name, "' is not supported");
  const auto [elements, bytes, decode] = found->second;
  const std::optional<int64_t> count = byteSize(DType::U8, shape);
  Value x = n.input(0, 1, 1);
  if (!count || shape.empty() || shape.back() % elements || dtypeOf(x) != DType::U8)
    fail("the input must be bytes, and the shape's last size a multiple of ", elements);
  Value blocks = n.reshape(x, {*count / elements, bytes});
  const std::optional<ConstantData> data = ConstantData::of(x);
  Value values = data && *count > 0 && (name == "gguf:q4_0" || name == "gguf:q8_0")
                     ? keptQuantized(n, data->bytes(), shape, name == "gguf:q4_0" ? 4 : 8)
                     : decode(n, Blocks(n, blocks));
  n.output(n.cast(n.reshape(values, shape), type));
}

} // namespace

void addBitOps(Handlers &ops) {
  ops["BitCast"] = bitCast;
  ops["DequantizePacked"] = dequantizePacked;
}

} // namespace mlir::model::onnx
