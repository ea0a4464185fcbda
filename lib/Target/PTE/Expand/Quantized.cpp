// Quantized operators that XNNPACK does not take are computed in floats, so that a program needs no
// library of quantized kernels.

#include "Expand/Rules.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::model::pte {
namespace {

/// XNNPACK is fast only on a weight that it can pack, so for it the floats go into the file.
Value floatWeight(Expander &b, const QuantizedWeight &weight, bool xnnpack) {
  const llvm::SaveAndRestore folding(b.folding, xnnpack ? Expander::Folding::Always
                                                        : Expander::Folding::Never);
  if (!xnnpack || !isConstant(weight.integers) || !weight.features.isKnown())
    return expandWeight(b, weight);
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

Value splitBias(Expander &b, QuantizedLinearOp op) {
  Value product = b.rebuild(op, [](QuantizedLinearOp copy) {
    copy.getBiasMutable().clear();
    removeClamp(copy);
  });
  return b.op<AddOp>(product, op.getBias(), op.getMin(), op.getMax());
}

Value toFloats(Expander &b, Value value, Type type) {
  return isFloat(dtypeOf(value)) ? value : b.op<DequantizeOp>(value, type);
}

Value linearOnFloats(Expander &b, QuantizedLinearOp op) {
  Value input = toFloats(b, op.getInput(), op.getInputType());
  return b.rebuild(op, [&](QuantizedLinearOp copy) {
    copy.getInputMutable().assign(input);
    copy.setInputType(b.builder.getF32Type());
    copy.setResultType(b.builder.getF32Type());
    copy.setRounding(input == op.getInput() ? op.getRounding() : InputRounding::None);
  });
}

/// What an operator on bytes gives before its result is rounded. Null for any other.
Value onFloats(Expander &b, Operation *op, bool xnnpack) {
  auto binary = [&](auto typed, auto combine) {
    Value lhs = toFloats(b, typed.getLhs(), typed.getLhsType());
    return b.clamped(combine(lhs, toFloats(b, typed.getRhs(), typed.getRhsType())), typed.getMin(),
                     typed.getMax());
  };
  if (auto sum = dyn_cast<QuantizedAddOp>(op))
    return binary(sum, [&](Value x, Value y) { return b.add(x, y); });
  if (auto product = dyn_cast<QuantizedMulOp>(op))
    return binary(product, [&](Value x, Value y) { return b.mul(x, y); });
  if (auto pool = dyn_cast<QuantizedAvgPoolOp>(op))
    return b.pool<AvgPoolOp>(toFloats(b, pool.getInput(), pool.getInputType()), Pooling::of(pool));
  if (auto pool = dyn_cast<QuantizedMaxPoolOp>(op))
    return b.pool<MaxPoolOp>(toFloats(b, pool.getInput(), pool.getInputType()), Pooling::of(pool));
  if (auto mean = dyn_cast<QuantizedMeanOp>(op))
    return b.reduce<ReduceMeanOp>(toFloats(b, mean.getInput(), mean.getInputType()),
                                  iota(mean.getFirst(), mean.getLast()));
  if (!isStaticallyQuantized(op))
    return {};
  auto conv = dyn_cast<QuantizedConvOp>(op);
  if (!conv)
    return linearOnFloats(b, cast<QuantizedLinearOp>(op));
  // A quantized convolution on floats would round them again.
  Value weight = floatWeight(
      b, {conv.getWeight(), conv.getScale(), conv.getZero(), 8, 0, b.dims(conv.getWeight()).back()},
      xnnpack);
  return b.clamped(b.conv(toFloats(b, conv.getInput(), conv.getInputType()), weight, conv.getBias(),
                          Sliding::of(conv), conv.getGroups()),
                   conv.getMin(), conv.getMax());
}

} // namespace

Values legalizeQuantized(Expander &b, Operation *op, bool xnnpack) {
  if (auto layer = dyn_cast<LayerOpInterface>(op);
      isStaticallyQuantized(op) &&
      (layer.getResidual() || layer.getActivation() != Activation::None))
    return b.refuse(op, "an activation or a residual is fused into a layer on bytes");
  if (Value floats = onFloats(b, op, xnnpack))
    return {isFloat(dtypeOf(op->getResult(0)))
                ? floats
                : b.op<QuantizeOp>(floats, op->getAttrOfType<TypeAttr>("result_type").getValue())};
  if (auto lookup = dyn_cast<LookupOp>(op))
    return {b.gather(lookup.getTable(), b.cast(b.cast(lookup.getInput(), DType::U8), DType::I64))};
  if (auto layer = dyn_cast<QuantizedLinearOp>(op); layer && xnnpack) {
    if (Values filled = fillLastGroup(b, layer); !filled.empty())
      return filled;
    if (layer.getBias() && layer.getRounding() == InputRounding::None && !layer.getGroupSize() &&
        layer.getActivation() == Activation::None)
      return {splitBias(b, layer)};
  }
  return expandQuantized(b, op, [&](Expander &, const QuantizedWeight &weight) {
    return floatWeight(b, weight, xnnpack);
  });
}

} // namespace mlir::model::pte
