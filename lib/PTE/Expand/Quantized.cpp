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
    Value low = b.op("and", {x, b.scalarLike(x, 15)});
    x = b.concat({low, b.op("shift_right", {x, b.scalarLike(x, 4)})}, 2);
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
  return b.op("dequantize_weight", {weight.integers, weight.scale, weight.zero},
              {{"features", weight.features.value()},
               {"bits", weight.bits},
               {"group_size", weight.groupSize}});
}

/// XNNPACK wants whole groups, and whole bytes. The features that are added are zero.
Values fillLastGroup(Expander &b, QuantizedLinearOp op) {
  const int64_t features = sizesOf(op.getInput()).back(),
                missing = roundUp(features, op.getGroupSize() ? int64_t(op.getGroupSize()) : 2) -
                          features;
  if (op.getBits() != 4 || features == kDynamic || missing == 0 || op.getGroupSize() % 32)
    return {};
  const llvm::SaveAndRestore folding(b.folding, Expander::Folding::Always);
  SmallVector<Value> operands = OpInfo(op).operands;
  operands[0] = b.padded(operands[0], {rankOf(op) - 1}, {0, missing});
  operands[1] = b.padded(operands[1], {1}, {0, missing / 2});
  return {b.rebuild(op, operands)->getResult(0)};
}

Values fakeQuantize(Expander &b, FakeQuantizeOp op) {
  Value x = op.getInput(), zero = b.scalarLike(x, 0);
  if (op.getRounding() == "none")
    return {x};
  if (op.getInputGroup())
    return Expander::refuse(op, "it rounds in groups");
  const int64_t first = op.getRounding() == "per_row" ? std::max<int64_t>(rankOf(x) - 1, 0) : 0;
  const Attrs along = {{"axes", iota(first, rankOf(x))}, {"keep_dims", true}};
  Value low = b.op("min", {b.op("reduce_min", x, along), zero});
  Value span = b.sub(b.op("max", {b.op("reduce_max", x, along), zero}), low);
  Value scale = b.clamped(b.div(span, b.scalarLike(x, 255)), FLT_MIN, INFINITY);
  Value least = b.op("round", b.div(low, scale));
  Value steps = b.clamped(b.sub(b.op("round", b.div(x, scale)), least), 0, 255);
  return {b.mul(b.add(steps, least), scale)};
}

/// Only the rows that are selected become floats.
Value gatherRows(Expander &b, QuantizedGatherOp op) {
  Value list = b.view(op.getIndices(), {product(b.dims(op.getIndices()))});
  auto rows = [&](Value table) { return table ? b.gather(table, list, 0) : table; };
  return b.view(
      dequantize(b, {rows(op.getWeight()), rows(op.getScale()), rows(op.getZero()),
                     int64_t(op.getBits()), int64_t(op.getGroupSize()), int64_t(op.getFeatures())}),
      b.dims(op));
}

/// The input is not rounded, which only makes the result more exact.
Values layer(Expander &b, Operation *op, bool xnnpack) {
  SmallVector<Value> operands = OpInfo(op).operands;
  if (!isFloat(dtypeOf(operands[0])) || !isFloat(dtypeOf(op->getResult(0))) || operands[3])
    return Expander::refuse(op, "its activations are quantized statically");
  auto linear = dyn_cast<QuantizedLinearOp>(op);
  if (Values filled = linear && xnnpack ? fillLastGroup(b, linear) : Values(); !filled.empty())
    return filled;
  Value weight =
      floatWeight(b,
                  {operands[1], operands[4], operands[5], linear ? int64_t(linear.getBits()) : 8,
                   linear ? int64_t(linear.getGroupSize()) : 0,
                   linear ? b.dims(operands[0]).back() : b.dims(operands[1]).back()},
                  xnnpack);
  Attrs attrs;
  for (StringRef name :
       {"min", "max", "groups", "strides", "dilations", "pads", "padding", "layout"})
    if (Attribute attribute = op->getAttr(name))
      attrs.emplace_back(name, attribute);
  if (linear)
    attrs.emplace_back("weight_layout", "out_in");
  return {b.op(linear ? "linear" : "conv", {operands[0], weight, operands[2]}, attrs)};
}

} // namespace

Values legalizeQuantized(Expander &b, Operation *op, bool xnnpack) {
  if (isa<QuantizedLinearOp, QuantizedConvOp>(op))
    return layer(b, op, xnnpack);
  if (auto rounding = dyn_cast<FakeQuantizeOp>(op))
    return fakeQuantize(b, rounding);
  if (auto gather = dyn_cast<QuantizedGatherOp>(op))
    return {gatherRows(b, gather)};
  if (auto weight = dyn_cast<DequantizeWeightOp>(op))
    return {floatWeight(b,
                        {weight.getWeight(), weight.getScale(), weight.getZero(),
                         int64_t(weight.getBits()), int64_t(weight.getGroupSize()),
                         int64_t(weight.getFeatures())},
                        false)};
  if (isa<DequantizeOp>(op)) {
    const Uniform uniform = OpInfo(op).as<DequantizeAttrs>().inputType;
    return {b.mul(b.add(b.cast(op->getOperand(0), DType::F32), -uniform.zeroPoint), uniform.scale)};
  }
  if (isa<QuantizeOp>(op)) {
    const Uniform uniform = OpInfo(op).as<QuantizeAttrs>().resultType;
    Value x = op->getOperand(0);
    x = b.add(b.op("round", b.div(x, b.scalarLike(x, uniform.scale))), uniform.zeroPoint);
    return {b.cast(b.clamped(x, uniform.lowest(), uniform.lowest() + 255), uniform.type)};
  }
  return {};
}

} // namespace mlir::model::pte
