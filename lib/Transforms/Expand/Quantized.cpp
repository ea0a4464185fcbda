// Quantized operators, as arithmetic on floats.

#include "model-mlir/Transforms/Expander.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cfloat>

namespace mlir::model {

Value expandWeight(Expander &b, const QuantizedWeight &weight) {
  const Dims stored = b.dims(weight.integers);
  const Dim rows = stored[0], groups = b.dims(weight.scale)[1];
  Value x = weight.integers;
  if (weight.bits == 4) {
    x = b.unsqueeze(x, {2});
    Value low = b.op<AndOp>(x, b.scalarLike(x, 15));
    x = b.concat({low, b.op<ShiftRightOp>(x, b.scalarLike(x, 4))}, 2);
    x = b.cut(b.view(x, {rows, stored[1] * 2}), 1, 0, weight.features);
  } else if (weight.bits < 8) {
    // Bit by bit, as an integer may straddle two bytes.
    x = b.op<ShiftRightOp>(b.unsqueeze(x, {2}), b.ints(iota(0, 8), DType::U8));
    x = b.view(b.op<AndOp>(x, b.scalarLike(x, 1)), {rows, stored[1] * 8});
    x = b.view(b.cut(x, 1, 0, weight.features * weight.bits), {rows, weight.features, weight.bits});
    Value worths = b.slice(b.ints({1, 2, 4, 8, 16, 32}, DType::F32), 0, 0, weight.bits);
    x = b.reduce<ReduceSumOp>(b.mul(b.cast(x, DType::F32), worths), {2}, /*keepDims=*/false);
  }
  const Dims shape = b.dims(x);
  const Dim length = product(shape.slice(1, shape.size())),
            size = weight.groupSize ? weight.groupSize : length;
  x = b.view(b.cast(x, DType::F32), {rows, length});
  x = b.view(b.padded(x, {1}, {0, groups * size - length}), {rows, groups, size});
  if (weight.bits < 8)
    x = b.add(x, -double(1 << (weight.bits - 1)));
  auto byGroup = [&](Value table) { return b.unsqueeze(b.cast(table, DType::F32), {2}); };
  if (weight.zero)
    x = b.sub(x, byGroup(weight.zero));
  x = b.view(b.mul(x, byGroup(weight.scale)), {rows, groups * size});
  return b.view(b.cut(x, 1, 0, length), shape);
}

static Values fakeQuantize(Expander &b, FakeQuantizeOp op) {
  Value x = op.getInput(), zero = b.scalarLike(x, 0);
  if (op.getRounding() == InputRounding::None)
    return {x};
  if (op.getInputGroup())
    return b.refuse(op, "it rounds in groups");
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
static Value gatherRows(Expander &b, QuantizedGatherOp op) {
  Value list = b.view(op.getIndices(), {product(b.dims(op.getIndices()))});
  auto rows = [&](Value table) { return table ? b.gather(table, list, 0) : table; };
  return b.view(expandWeight(b, {rows(op.getWeight()), rows(op.getScale()), rows(op.getZero()),
                                 op.getBits(), op.getGroupSize(), op.getFeatures()}),
                b.dims(op));
}

bool isStaticallyQuantized(Operation *op) {
  auto layer = dyn_cast<LayerOpInterface>(op);
  return isa<QuantizedLinearOp, QuantizedConvOp>(op) &&
         (!isFloat(dtypeOf(layer.getInput())) || !isFloat(dtypeOf(op->getResult(0))) ||
          layer.getResidual());
}

Values expandQuantized(Expander &b, Operation *op,
                       function_ref<Value(Expander &, const QuantizedWeight &)> floatWeight) {
  if (auto linear = dyn_cast<QuantizedLinearOp>(op)) {
    Value weight =
        floatWeight(b, {linear.getWeight(), linear.getScale(), linear.getZero(), linear.getBits(),
                        linear.getGroupSize(), b.dims(linear.getInput()).back()});
    return {b.op<LinearOp>(linear.getInput(), weight, linear.getBias(), linear.getResidual(),
                           WeightLayout::OutIn, linear.getActivation(), linear.getMin(),
                           linear.getMax())};
  }
  if (auto conv = dyn_cast<QuantizedConvOp>(op)) {
    Value weight = floatWeight(b, {conv.getWeight(), conv.getScale(), conv.getZero(), 8, 0,
                                   b.dims(conv.getWeight()).back()});
    return {b.op<ConvOp>(conv.getInput(), weight, conv.getBias(), conv.getResidual(),
                         conv.getGroups(), conv.getStrides(), conv.getDilations(), conv.getPads(),
                         conv.getPadding(), conv.getLayout(), conv.getActivation(), conv.getMin(),
                         conv.getMax())};
  }
  if (auto rounding = dyn_cast<FakeQuantizeOp>(op))
    return fakeQuantize(b, rounding);
  if (auto gather = dyn_cast<QuantizedGatherOp>(op))
    return {gatherRows(b, gather)};
  if (auto weight = dyn_cast<DequantizeWeightOp>(op)) {
    const llvm::SaveAndRestore folding(b.folding, Expander::Folding::Never);
    return {expandWeight(b, {weight.getWeight(), weight.getScale(), weight.getZero(),
                             weight.getBits(), weight.getGroupSize(), weight.getFeatures()})};
  }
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

} // namespace mlir::model
