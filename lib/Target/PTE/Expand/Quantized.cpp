// Quantized operators that XNNPACK does not take are computed in floats, so that a program needs no
// library of quantized kernels.

#include "Expand/Expander.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cfloat>

namespace mlir::model::pte {
namespace {

struct Weight {
  Value integers, scale, zero;
  int64_t bits, groupSize;
  Dim features;
};

Value dequantize(Expander &b, const Weight &weight) {
  const Dims stored = b.dims(weight.integers);
  const Dim rows = stored[0], groups = b.dims(weight.scale)[1];
  Value x = weight.integers;
  if (weight.bits == 4) {
    x = b.unsqueeze(x, {2});
    Value low = b.op<AndOp>(x, b.scalarLike(x, 15));
    x = b.concat({low, b.op<ShiftRightOp>(x, b.scalarLike(x, 4))}, 2);
    x = b.cut(b.view(x, {rows, stored[1] * 2}), 1, 0, weight.features);
  }
  const Dims shape = b.dims(x);
  const Dim length = product(shape.slice(1, shape.size())),
            size = weight.groupSize ? weight.groupSize : length;
  x = b.view(b.cast(x, DType::F32), {rows, length});
  x = b.view(b.padded(x, {1}, {0, groups * size - length}), {rows, groups, size});
  if (weight.bits == 4)
    x = b.add(x, -8.0);
  auto byGroup = [&](Value table) { return b.unsqueeze(b.cast(table, DType::F32), {2}); };
  if (weight.zero)
    x = b.sub(x, byGroup(weight.zero));
  x = b.view(b.mul(x, byGroup(weight.scale)), {rows, groups * size});
  return b.view(b.cut(x, 1, 0, length), shape);
}

/// XNNPACK is fast only on a weight that it can pack, so for it the floats go into the file.
Value floatWeight(Expander &b, const Weight &weight, bool xnnpack) {
  const llvm::SaveAndRestore folding(b.folding, xnnpack ? Expander::Folding::Always
                                                        : Expander::Folding::Never);
  if (!xnnpack || !isConstant(weight.integers) || !weight.features.isKnown())
    return dequantize(b, weight);
  return b.op<DequantizeWeightOp>(weight.integers, weight.scale, weight.zero,
                                  weight.features.value(), weight.bits, weight.groupSize);
}

/// XNNPACK wants whole groups, and whole bytes. The features that are added are zero.
Values fillLastGroup(Expander &b, QuantizedLinearOp op) {
  const int64_t features = sizesOf(op.getInput()).back(),
                missing = roundUp(features, op.getGroupSize() ? op.getGroupSize() : 2) - features;
  if (op.getBits() != 4 || features == kDynamic || missing == 0 || op.getGroupSize() % 32)
    return {};
  const llvm::SaveAndRestore folding(b.folding, Expander::Folding::Always);
  return {b.rebuild(op, [&](QuantizedLinearOp copy) {
    copy.getInputMutable().assign(b.padded(op.getInput(), {rankOf(op) - 1}, {0, missing}));
    copy.getWeightMutable().assign(b.padded(op.getWeight(), {1}, {0, missing / 2}));
  })};
}

Values fakeQuantize(Expander &b, FakeQuantizeOp op) {
  Value x = op.getInput(), zero = b.scalarLike(x, 0);
  if (op.getRounding() == InputRounding::None)
    return {x};
  if (op.getInputGroup())
    return Expander::refuse(op, "it rounds in groups");
  const int64_t first =
      op.getRounding() == InputRounding::PerRow ? std::max<int64_t>(rankOf(x) - 1, 0) : 0;
  const IntList along = iota(first, rankOf(x));
  Value low = b.op<MinOp>(b.reduce<ReduceMinOp>(x, along), zero);
  Value span = b.sub(b.op<MaxOp>(b.reduce<ReduceMaxOp>(x, along), zero), low);
  Value scale = b.clamped(b.div(span, b.scalarLike(x, 255)), FLT_MIN, INFINITY);
  Value least = b.op<RoundOp>(b.div(low, scale));
  Value steps = b.clamped(b.sub(b.op<RoundOp>(b.div(x, scale)), least), 0, 255);
  return {b.mul(b.add(steps, least), scale)};
}

/// Only the rows that are selected become floats.
Value gatherRows(Expander &b, QuantizedGatherOp op) {
  Value list = b.view(op.getIndices(), {product(b.dims(op.getIndices()))});
  auto rows = [&](Value table) { return table ? b.gather(table, list, 0) : table; };
  return b.view(dequantize(b, {rows(op.getWeight()), rows(op.getScale()), rows(op.getZero()),
                               op.getBits(), op.getGroupSize(), op.getFeatures()}),
                b.dims(op));
}

bool isStaticallyQuantized(LayerOpInterface op) {
  return !isFloat(dtypeOf(op.getInput())) || !isFloat(dtypeOf(op->getResult(0))) ||
         op.getResidual();
}

// These two do not round the input, which only makes the result more exact.
Values linear(Expander &b, QuantizedLinearOp op, bool xnnpack) {
  if (Values filled = xnnpack ? fillLastGroup(b, op) : Values(); !filled.empty())
    return filled;
  Value weight = floatWeight(b,
                             {op.getWeight(), op.getScale(), op.getZero(), op.getBits(),
                              op.getGroupSize(), b.dims(op.getInput()).back()},
                             xnnpack);
  return {b.op<LinearOp>(op.getInput(), weight, op.getBias(), /*residual=*/Value(),
                         WeightLayout::OutIn, op.getActivation(), op.getMin(), op.getMax())};
}

Value conv(Expander &b, QuantizedConvOp op, bool xnnpack) {
  Value weight = floatWeight(
      b, {op.getWeight(), op.getScale(), op.getZero(), 8, 0, b.dims(op.getWeight()).back()},
      xnnpack);
  return b.op<ConvOp>(op.getInput(), weight, op.getBias(), /*residual=*/Value(), op.getGroups(),
                      op.getStrides(), op.getDilations(), op.getPads(), op.getPadding(),
                      op.getLayout(), op.getActivation(), op.getMin(), op.getMax());
}

} // namespace

Values legalizeQuantized(Expander &b, Operation *op, bool xnnpack) {
  if (isa<QuantizedLinearOp, QuantizedConvOp>(op) &&
      isStaticallyQuantized(cast<LayerOpInterface>(op)))
    return Expander::refuse(op, "its activations are quantized statically");
  if (auto layer = dyn_cast<QuantizedLinearOp>(op))
    return linear(b, layer, xnnpack);
  if (auto layer = dyn_cast<QuantizedConvOp>(op))
    return {conv(b, layer, xnnpack)};
  if (auto rounding = dyn_cast<FakeQuantizeOp>(op))
    return fakeQuantize(b, rounding);
  if (auto gather = dyn_cast<QuantizedGatherOp>(op))
    return {gatherRows(b, gather)};
  if (auto weight = dyn_cast<DequantizeWeightOp>(op))
    return {floatWeight(b,
                        {weight.getWeight(), weight.getScale(), weight.getZero(), weight.getBits(),
                         weight.getGroupSize(), weight.getFeatures()},
                        false)};
  if (auto bytes = dyn_cast<DequantizeOp>(op)) {
    const Uniform uniform = *toUniform(bytes.getInputTypeAttr());
    return {b.mul(b.add(b.cast(bytes.getInput(), DType::F32), -uniform.zeroPoint), uniform.scale)};
  }
  if (auto rounding = dyn_cast<QuantizeOp>(op)) {
    const Uniform uniform = *toUniform(rounding.getResultTypeAttr());
    Value x = rounding.getInput();
    x = b.add(b.op<RoundOp>(b.div(x, b.scalarLike(x, uniform.scale))), uniform.zeroPoint);
    return {b.cast(b.clamped(x, uniform.lowest(), uniform.lowest() + 255), uniform.type)};
  }
  return {};
}

} // namespace mlir::model::pte
