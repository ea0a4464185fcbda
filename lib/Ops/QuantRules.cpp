// Shape rules of the quantized operators.

#include "model-mlir/Ops/Rules.h"

namespace model_mlir::rules {
namespace {

/// The most terms that a sum of products of bytes can have in 32 bits.
constexpr int64_t kMaxDepth = INT32_MAX / (255 * 255);

void describes(ShapeContext &c, Uniform uniform, size_t operand) {
  c.check(uniform.isValid() && (!c.has(operand) || uniform.type == c.type(operand)),
          "an operand's elements are not stored as its quantized type says");
}

DType storageOf(ShapeContext &c, Uniform uniform, bool mayBeFloat = false) {
  return c.check(uniform.isValid() && (mayBeFloat || uniform.isQuantized()),
                 "the result needs a quantized type")
             ? uniform.type
             : DType::F32;
}

void isGroupSize(ShapeContext &c, int64_t size) {
  c.check(size >= 0 && size <= kMaxDepth, "a group's size is out of range");
}

/// Checks the operands of a quantized weight, whose zero points follow its scales.
void checkWeight(ShapeContext &c, size_t weight, size_t scale, Dim features, int64_t bits,
                 int64_t groupSize) {
  isGroupSize(c, groupSize);
  if (!c.check(bits == 8 || (bits >= 4 && bits <= 6), "a weight has 4, 5, 6 or 8 bits"))
    return;
  c.check(bits % 4 == 0 || (groupSize && groupSize % 32 == 0),
          "a weight of 5 or 6 bits has groups of a multiple of 32");
  c.check(c.type(weight) == (bits == 8 ? DType::I8 : DType::U8),
          "a weight is i8 with 8 bits, and ui8 with fewer");
  if (!c.hasRank(weight, 2, bits == 8 && groupSize == 0 ? kMaxRank : 2))
    return;
  c.require(less(0, features), "the weight has no features");
  c.same(c.shape(weight).back(), bits == 8 ? features : ceilDiv(features * bits, 8),
         "the bytes in a row of the weight and those that its features need");
  const Dims groups = {c.shape(weight)[0], groupSize ? ceilDiv(features, groupSize) : 1};
  expect(c, scale, groups, "the scales and the weight's groups");
  expect(c, scale + 1, groups, "the zero points and the weight's groups");
}

template <typename Attrs> void finishLayer(ShapeContext &c, const Dims &shape) {
  const auto &attrs = c.attrs<Attrs>();
  describes(c, attrs.inputType, 0);
  describes(c, attrs.residualType, 3);
  expect(c, 2, {c.shape(1)[0]}, "the bias and the weight's rows");
  expect(c, 3, shape, "the residual and the result");
  c.result(storageOf(c, attrs.resultType, true), shape);
}

template <typename Attrs> Dims convolvedLast(ShapeContext &c) {
  const auto &attrs = c.attrs<Attrs>();
  c.check(attrs.layout == Layout::ChannelsLast, "the layout must be channels-last");
  return convolved(c, asConv(attrs));
}

void zeroPointsMatch(ShapeContext &c) {
  c.check(c.type(2) == c.type(0) && c.type(3) == c.type(1),
          "a zero point must have its operand's element type");
}

} // namespace

void quantize(ShapeContext &c) {
  c.result(storageOf(c, c.attrs<QuantizeAttrs>().resultType), c.shape(0));
}

void dequantize(ShapeContext &c) {
  describes(c, c.attrs<DequantizeAttrs>().inputType, 0);
  c.result(DType::F32, c.shape(0));
}

void dynamicQuantize(ShapeContext &c) {
  c.result(DType::U8, c.shape(0));
  c.result(DType::F32, {});
  c.result(DType::U8, {});
}

void fakeQuantize(ShapeContext &c) {
  isGroupSize(c, c.attrs<FakeQuantizeAttrs>().inputGroup);
  if (c.hasRank(0, 1, kMaxRank))
    c.result(c.type(0), c.shape(0));
}

void dequantizeWeight(ShapeContext &c) {
  const auto &attrs = c.attrs<DequantizeWeightAttrs>();
  checkWeight(c, 0, 1, attrs.features, attrs.bits, attrs.groupSize);
  if (c.failed())
    return;
  Dims shape = c.shape(0);
  shape.back() = attrs.features;
  c.result(DType::F32, shape);
}

void quantizedGather(ShapeContext &c) {
  const auto &attrs = c.attrs<QuantizedGatherAttrs>();
  checkWeight(c, 1, 2, attrs.features, attrs.bits, attrs.groupSize);
  if (!c.hasRank(0, 0, kMaxRank - 1) || !c.hasRank(1, 2))
    return;
  Dims shape = c.shape(0);
  shape.push_back(attrs.features);
  c.result(DType::F32, shape);
}

void quantizedLinear(ShapeContext &c) {
  const auto &attrs = c.attrs<QuantizedLinearAttrs>();
  if (!c.hasRank(0, 1, kMaxRank) || !c.hasRank(1, 2))
    return;
  Dims shape = c.shape(0);
  checkWeight(c, 1, 4, shape.back(), attrs.bits, attrs.groupSize);
  isGroupSize(c, attrs.inputGroup);
  const bool isFloat = c.type(0) == DType::F32;
  if (attrs.inputGroup) {
    c.check(isFloat && attrs.rounding == InputRounding::PerRow,
            "only an f32 input that is rounded per row has groups");
    c.check(attrs.inputGroup % 8 == 0 && (!attrs.groupSize || attrs.groupSize == attrs.inputGroup),
            "the input's groups must be a multiple of 8, and the same as the weight's");
  } else if (isFloat && attrs.rounding == InputRounding::PerRow && attrs.groupSize) {
    c.check(attrs.groupSize % 8 == 0, "the weight's groups must be a multiple of 8");
  } else if (!isFloat || attrs.rounding != InputRounding::None) {
    c.check(attrs.groupSize == 0, "the input's groups must be the same as the weight's");
    c.require(lessEqual(shape.back(), kMaxDepth), "the sums would overflow 32 bits");
  }
  shape.back() = c.shape(1)[0];
  finishLayer<QuantizedLinearAttrs>(c, shape);
}

void quantizedConv(ShapeContext &c) {
  const Dims shape = convolvedLast<QuantizedConvAttrs>(c), weight = c.shape(1);
  if (c.failed())
    return;
  checkWeight(c, 1, 4, weight.back(), 8, 0);
  c.require(lessEqual(product(weight.slice(1, weight.size())), kMaxDepth),
            "the sums would overflow 32 bits");
  finishLayer<QuantizedConvAttrs>(c, shape);
}

void quantizedBinary(ShapeContext &c) {
  const auto &attrs = c.attrs<QuantizedBinaryAttrs>();
  describes(c, attrs.lhsType, 0);
  describes(c, attrs.rhsType, 1);
  c.result(storageOf(c, attrs.resultType), c.broadcast(c.shape(0), c.shape(1)));
}

void lookup(ShapeContext &c) {
  expect(c, 1, {256}, "the table's entries and the values of a byte");
  c.result(c.type(1), c.shape(0));
}

void quantizedPool(ShapeContext &c) {
  const auto &attrs = c.attrs<QuantizedPoolAttrs>();
  c.check(attrs.layout == Layout::ChannelsLast, "the layout must be channels-last");
  describes(c, attrs.inputType, 0);
  c.result(storageOf(c, attrs.resultType), pooled(c, asPool(attrs)));
}

void quantizedMean(ShapeContext &c) {
  const auto &attrs = c.attrs<QuantizedMeanAttrs>();
  Dims shape = c.shape(0);
  describes(c, attrs.inputType, 0);
  if (!c.check(attrs.first >= 0 && attrs.first < attrs.last && attrs.last <= int64_t(shape.size()),
               "the axes are out of range"))
    return;
  std::fill(shape.begin() + attrs.first, shape.begin() + attrs.last, 1);
  c.result(storageOf(c, attrs.resultType), shape);
}

void integerMatmul(ShapeContext &c) {
  zeroPointsMatch(c);
  const Dims shape = multiplied(c);
  for (size_t side = 0; side < 2 && c.hasRank(side + 2, c.shape(side).size()); ++side) {
    Dims across = c.shape(side);
    across[across.size() - 1 - side] = 1;
    broadcastsTo(c, c.shape(side + 2), across, "a zero point does not broadcast to its operand");
  }
  c.result(DType::I32, shape);
}

void integerConv(ShapeContext &c) {
  zeroPointsMatch(c);
  const Dims shape = convolvedLast<IntegerConvAttrs>(c);
  if (c.hasRank(2, 0))
    expect(c, 3, {c.shape(1)[0]}, "the weight's zero points and its rows");
  c.result(DType::I32, shape);
}

} // namespace model_mlir::rules
