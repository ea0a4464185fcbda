// The operators that reach Linalg as compositions of others.

#include "Lowering.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::model::lowering {
namespace {

Value layerNorm(Expander &b, LayerNormOp op) {
  Value x = op.getInput();
  Value centred = b.sub(x, b.reduce<ReduceMeanOp>(x, {rankOf(x) - 1}));
  return b.op<RmsNormOp>(centred, op.getScale(), op.getBias(), op.getEpsilon());
}

/// linalg.softmax has no loops of its own, so few hosts can take it.
Value softmax(Expander &b, Value x, int64_t axis, bool isLog) {
  Value shifted = b.sub(x, b.reduce<ReduceMaxOp>(x, {axis})), terms = b.op<ExpOp>(shifted);
  if (!isLog)
    return b.div(terms, b.reduce<ReduceSumOp>(terms, {axis}));
  // The greatest term, which is 1, stays out of the sum, so that a probability near 1 keeps its
  // logarithm.
  Value zero = b.scalarLike(x, 0), isPeak = b.op<EqualOp>(shifted, zero);
  Value ties = b.add(b.reduce<ReduceSumOp>(b.cast(isPeak, dtypeOf(x)), {axis}), -1.0);
  Value rest = b.reduce<ReduceSumOp>(b.where(isPeak, zero, terms), {axis});
  return b.sub(shifted, b.op<Log1pOp>(b.add(rest, ties)));
}

Value separableConv(Expander &b, SeparableConvOp op) {
  const Sliding pointwise = Sliding::plain(2, Layout::ChannelsLast);
  Value x = op.getInput();
  if (op.getExpand())
    x = b.clamped(b.activate(op.getExpandActivation(),
                             b.conv(x, op.getExpand(), op.getExpandBias(), pointwise)),
                  op.getExpandMin(), op.getExpandMax());
  x = b.conv(x, op.getWeight(), op.getBias(), Sliding::of(op), sizesOf(op.getWeight())[0]);
  x = b.clamped(b.activate(op.getActivation(), x), op.getMin(), op.getMax());
  if (!op.getProject())
    return x;
  x = b.conv(x, op.getProject(), op.getProjectBias(), pointwise);
  x = op.getResidual() ? b.add(x, op.getResidual()) : x;
  return b.clamped(b.activate(op.getProjectActivation(), x), op.getProjectMin(),
                   op.getProjectMax());
}

Values dynamicQuantize(Expander &b, Value x) {
  const IntList all = iota(0, rankOf(x));
  Value zero = b.scalarLike(x, 0), low = b.op<MinOp>(b.reduce<ReduceMinOp>(x, all, false), zero);
  Value span = b.sub(b.op<MaxOp>(b.reduce<ReduceMaxOp>(x, all, false), zero), low);
  Value scale =
      b.where(b.op<EqualOp>(span, zero), b.scalarLike(x, 1), b.div(span, b.scalarLike(x, 255)));
  Value offset = b.op<RoundOp>(b.div(b.op<NegOp>(low), scale));
  // The cast saturates.
  return {b.cast(b.add(b.op<RoundOp>(b.div(x, scale)), offset), DType::U8), scale,
          b.cast(offset, DType::U8)};
}

Value inFloats(Expander &b, Value x, Type type) {
  return !x || isFloat(dtypeOf(x)) ? x : b.op<DequantizeOp>(x, type);
}

/// op(bytes) -> quantize(op(dequantize(bytes)))
template <typename Op> Value staticLayer(Expander &b, Op op) {
  Value y = b.rebuild(op, [&](Op copy) {
    copy.getInputMutable().assign(inFloats(b, op.getInput(), op.getInputType()));
    copy.getResidualMutable().clear();
    copy.setActivation(Activation::None);
    removeClamp(copy);
    for (auto set : {&Op::setInputType, &Op::setResidualType, &Op::setResultType})
      (copy.*set)(b.builder.getF32Type());
  });
  if (op.getResidual())
    y = b.add(y, inFloats(b, op.getResidual(), op.getResidualType()));
  y = b.clamped(b.activate(op.getActivation(), y), op.getMin(), op.getMax());
  return isFloat(dtypeOf(op.getType())) ? y : b.op<QuantizeOp>(y, op.getResultType());
}

template <typename Float, typename Op> Value quantizedBinary(Expander &b, Op op) {
  Value lhs = inFloats(b, op.getLhs(), op.getLhsType());
  Value y = b.op<Float>(lhs, inFloats(b, op.getRhs(), op.getRhsType()));
  return b.op<QuantizeOp>(b.clamped(y, op.getMin(), op.getMax()), op.getResultType());
}

template <typename Float, typename Op> Value quantizedPool(Expander &b, Op op) {
  return b.op<QuantizeOp>(
      b.pool<Float>(inFloats(b, op.getInput(), op.getInputType()), Pooling::of(op)),
      op.getResultType());
}

Value onBytes(Expander &b, Operation *op) {
  if (auto add = dyn_cast<QuantizedAddOp>(op))
    return quantizedBinary<AddOp>(b, add);
  if (auto mul = dyn_cast<QuantizedMulOp>(op))
    return quantizedBinary<MulOp>(b, mul);
  if (auto pool = dyn_cast<QuantizedAvgPoolOp>(op))
    return quantizedPool<AvgPoolOp>(b, pool);
  if (auto pool = dyn_cast<QuantizedMaxPoolOp>(op))
    return quantizedPool<MaxPoolOp>(b, pool);
  if (auto mean = dyn_cast<QuantizedMeanOp>(op))
    return b.op<QuantizeOp>(
        b.reduce<ReduceMeanOp>(inFloats(b, mean.getInput(), mean.getInputType()),
                               iota(mean.getFirst(), mean.getLast())),
        mean.getResultType());
  if (auto lookup = dyn_cast<LookupOp>(op))
    return b.gather(lookup.getTable(), b.cast(b.cast(lookup.getInput(), DType::U8), DType::I32));
  if (auto product = dyn_cast<IntegerMatmulOp>(op)) {
    auto centred = [&](Value x, Value zero) {
      Value wide = b.cast(x, DType::I32);
      return b.sub(wide, b.cast(zero, DType::I32));
    };
    Value lhs = centred(product.getLhs(), product.getLhsZero());
    return b.op<MatmulOp>(lhs, centred(product.getRhs(), product.getRhsZero()));
  }
  if (!isStaticallyQuantized(op))
    return {};
  return isa<QuantizedConvOp>(op) ? staticLayer(b, cast<QuantizedConvOp>(op))
                                  : staticLayer(b, cast<QuantizedLinearOp>(op));
}

} // namespace

Values decompose(Expander &b, Operation *op) {
  if (auto norm = dyn_cast<LayerNormOp>(op))
    return {layerNorm(b, norm)};
  if (isa<SoftmaxOp, LogSoftmaxOp>(op))
    return {
        softmax(b, op->getOperand(0), cast<AxisOpInterface>(op).getAxis(), isa<LogSoftmaxOp>(op))};
  if (auto conv = dyn_cast<SeparableConvOp>(op))
    return {separableConv(b, conv)};
  if (auto rounding = dyn_cast<DynamicQuantizeOp>(op))
    return dynamicQuantize(b, rounding.getInput());
  if (Value floats = onBytes(b, op))
    return {floats};
  // A weight is expanded as the code runs, and so stays small in the file.
  Values parts = expandQuantized(b, op, [](Expander &b, const QuantizedWeight &weight) {
    const llvm::SaveAndRestore folding(b.folding, Expander::Folding::Never);
    return expandWeight(b, weight);
  });
  parts = parts.empty() ? expandFused(b, op, /*zeroesNan=*/true) : parts;
  parts = parts.empty() ? expandRecurrent(b, op) : parts;
  return parts.empty() && isa<AddOp, ConvOp, LinearOp>(op)
             ? splitClamp(b, cast<ClampedOpInterface>(op))
             : parts;
}

} // namespace mlir::model::lowering
