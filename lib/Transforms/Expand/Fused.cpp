// Takes fused operators apart. The pieces are chosen so that ExecuTorch's XNNPACK delegate takes
// them all, and a transformer's layer stays one region.

#include "model-mlir/Ops/Chain.h"
#include "model-mlir/Ops/Rules.h"
#include "model-mlir/Transforms/Expander.h"

namespace mlir::model {
namespace {

/// layer(x) residual(r) {activation, min, max} -> clamp(activation(layer(x) + r))
Values splitEpilogue(Expander &b, LayerOpInterface op) {
  const Value residual = op.getResidual();
  if ((op.getActivation() == Activation::None && !residual) ||
      !isFloat(dtypeOf(op->getResult(0))) || (residual && !isFloat(dtypeOf(residual))))
    return {};
  Value sum = b.rebuild(op, [](LayerOpInterface copy) {
    copy.getResidualMutable().clear();
    copy.setActivation(Activation::None);
    removeClamp(copy);
  });
  return {b.clamped(b.activate(op.getActivation(), residual ? b.add(sum, residual) : sum),
                    op.getMin(), op.getMax())};
}

Value rmsNorm(Expander &b, RmsNormOp op) {
  Value x = op.getInput();
  Value mean = b.reduce<ReduceMeanOp>(b.mul(x, x), {rankOf(x) - 1});
  Value y = b.mul(x, b.op<RsqrtOp>(b.add(mean, op.getEpsilon())));
  y = op.getScale() ? b.mul(y, op.getScale()) : y;
  return op.getBias() ? b.add(y, op.getBias()) : y;
}

Value batchNorm(Expander &b, BatchNormOp op) {
  Value factor = b.div(op.getScale(), b.op<SqrtOp>(b.add(op.getVariance(), op.getEpsilon())));
  Value shift = b.sub(op.getBias(), b.mul(op.getMean(), factor));
  const IntList spatial = iota(1, rankOf(op.getInput()) - 1);
  return b.add(b.mul(op.getInput(), b.unsqueeze(factor, spatial)), b.unsqueeze(shift, spatial));
}

Value chainStep(Expander &b, Elementwise function, std::array<Value, 3> operands) {
  const auto [x, y, z] = operands;
  auto ifNegative = [&, x = x](Value other) {
    return b.where(b.op<LessOp>(x, b.scalarLike(x, 0)), other, x);
  };
  switch (function) {
  case Elementwise::Where: return b.where(b.op<EqualOp>(x, b.scalarLike(x, 0)), z, y);
  case Elementwise::Elu: return ifNegative(b.mul(b.op<Expm1Op>(x), y));
  case Elementwise::LeakyRelu: return ifNegative(b.mul(x, y));
  default:
    return b.cast(
        b.named(nameOf(function), ArrayRef<Value>(operands).take_front(arityOf(function))),
        DType::F32);
  }
}

Value chain(Expander &b, ChainOp op) {
  SmallVector<Value> values(op.getInputs());
  for (const Chain steps = Chain::parse(op.getSteps(), values.size()).value_or(Chain());
       const auto &[function, at] : steps)
    values.push_back(chainStep(b, function, {values[at[0]], values[at[1]], values[at[2]]}));
  return b.broadcast(values.back(), b.dims(op));
}

/// [batch, tokens, heads * width] as [batch, tokens, heads, width].
Value withHeads(Expander &b, Value x, int64_t heads) {
  const Dims d = b.dims(x);
  return b.view(x, {d[0], d[1], heads, floorDiv(d[2], heads)});
}

/// The signs of the turn go into `sin`, which all layers share.
Value rotaryEmbedding(Expander &b, RotaryEmbeddingOp op) {
  Value all = withHeads(b, op.getInput(), op.getHeads());
  const Dim rotated = b.dims(op.getCos())[2], width = b.dims(all)[3], half = floorDiv(rotated, 2);
  Value x = b.cut(all, 3, 0, rotated);
  const Dims d = b.dims(x);
  // A pair's two features lie along axis 4 if they are neighbours, and otherwise along axis 3.
  const int64_t axis = op.getInterleaved() ? 4 : 3;
  const Dim step = op.getInterleaved() ? 1 : half;
  auto turn = [&](Value value, bool isTable) {
    const Dims whole = b.dims(value);
    Value pairs =
        op.getInterleaved() ? b.view(value, joined({whole.slice(0, 3), {half, 2}})) : value;
    Value first = b.cut(pairs, axis, 0, step), second = b.cut(pairs, axis, step, step * 2);
    return b.view(isTable ? b.concat({b.op<NegOp>(first), second}, axis)
                          : b.concat({second, first}, axis),
                  whole);
  };
  Value straight = b.mul(x, b.unsqueeze(op.getCos(), {2}));
  Value sin = turn(b.unsqueeze(op.getSin(), {2}), true);
  Value y = b.add(straight, b.mul(turn(x, false), sin));
  if (!b.analysis.areEqual(d[3], width))
    y = b.concat({y, b.cut(all, 3, rotated, width)}, 3);
  return b.view(y, b.dims(op.getInput()));
}

/// The mask as an addend of rank 4, with the causal rule in it. Null if there is neither.
Value additiveMask(Expander &b, AttentionOp op, Value mask, Dim tokens, Dim keys) {
  Value zero = b.scalarLike(op.getQuery(), 0), hidden = b.scalarLike(op.getQuery(), -INFINITY);
  if (mask && dtypeOf(mask) == DType::Bool)
    mask = b.where(mask, zero, hidden);
  if (op.getCausal()) {
    const Dim past = op.getPastKey() ? b.dims(op.getPastKey())[2] : 0;
    Value positions = b.unsqueeze(b.count(past, past + tokens), {1});
    mask = b.where(b.op<LessEqualOp>(b.count(0, keys), positions), mask ? mask : zero, hidden);
  }
  return mask ? b.toRank(mask, 4) : mask;
}

/// The query heads that share a key head become more rows of its product, so no key is repeated.
Values attention(Expander &b, AttentionOp op, bool zeroesNan) {
  const int64_t heads = op.getHeads(), kvHeads = op.getKvHeads();
  const int64_t group = heads / kvHeads;
  auto byHead = [&](Value x, int64_t count, Value past = {}) {
    Value split = b.permute(withHeads(b, x, count), {0, 2, 1, 3});
    return past ? b.concat({past, split}, 2) : split;
  };
  Value query = byHead(b.mul(op.getQuery(), op.getScale()), heads);
  Value key = byHead(op.getKey(), kvHeads, op.getPastKey());
  Value value = byHead(op.getValue(), kvHeads, op.getPastValue());
  const Dims q = b.dims(query);
  const Dim batch = q[0], tokens = q[2], width = b.dims(value)[3];

  query = b.view(query, {batch, kvHeads, tokens * group, q[3]});
  Value scores = b.op<MatmulOp>(query, b.permute(key, {0, 1, 3, 2})), seesAny;
  auto byGroup = [&](Value mask) {
    const Dims m = b.dims(mask);
    const int64_t distinct = m[1].is(1) ? 1 : kvHeads;
    return group == 1 || (m[1].is(1) && m[2].is(1))
               ? mask
               : b.view(b.broadcast(mask, {m[0], distinct * group, tokens, m[3]}),
                        {m[0], distinct, tokens * group, m[3]});
  };
  Value mask = op.getMask();
  if (mask && rankOf(mask) == kSelectingMaskRank) {
    auto part = [&](int64_t index) { return b.squeeze(b.cut(mask, 0, index, index + 1), {0}); };
    scores = b.where(b.cast(byGroup(part(0)), DType::Bool), scores, b.scalarLike(scores, 0));
    mask = part(1);
  }
  if (mask = additiveMask(b, op, mask, tokens, b.dims(key)[2]); mask) {
    mask = byGroup(mask);
    if (op.getZeroMaskedRows() != ZeroRows::No) {
      Value greatest = b.reduce<ReduceMaxOp>(mask, {3});
      seesAny = b.op<LessOp>(b.scalarLike(mask, -INFINITY), greatest);
      mask = b.where(seesAny, mask, b.scalarLike(mask, 0));
    }
    scores = b.add(scores, mask);
  }
  Value weights = b.op<SoftmaxOp>(scores, /*axis=*/3);
  if (zeroesNan && op.getZeroMaskedRows() == ZeroRows::Nan)
    weights = b.where(b.op<EqualOp>(weights, weights), weights, b.scalarLike(weights, 0));
  Value mixed = b.op<MatmulOp>(weights, value);
  if (seesAny)
    mixed = b.mul(mixed, b.cast(seesAny, dtypeOf(mixed)));
  mixed = b.permute(b.view(mixed, {batch, heads, tokens, width}), {0, 2, 1, 3});
  Value result = b.view(mixed, {batch, tokens, width * heads});
  return op.getPastKey() ? Values{result, key, value} : Values{result};
}

} // namespace

Values expandFused(Expander &b, Operation *op, bool zeroesNan) {
  if (isa<LinearOp, ConvOp, QuantizedLinearOp, QuantizedConvOp>(op))
    return splitEpilogue(b, cast<LayerOpInterface>(op));
  if (auto silu = dyn_cast<SiluOp>(op))
    return {b.mul(silu.getInput(), b.op<SigmoidOp>(silu.getInput()))};
  if (auto softplus = dyn_cast<SoftplusOp>(op)) {
    Value x = softplus.getInput(), positive = b.clamped(x, 0, INFINITY);
    return {b.add(positive, b.op<Log1pOp>(b.op<ExpOp>(b.op<NegOp>(b.op<AbsOp>(x)))))};
  }
  if (auto gated = dyn_cast<GatedOp>(op))
    return {b.mul(b.activate(gated.getActivation(), gated.getLhs()), gated.getRhs())};
  if (auto steps = dyn_cast<ChainOp>(op))
    return {chain(b, steps)};
  if (auto norm = dyn_cast<RmsNormOp>(op))
    return {rmsNorm(b, norm)};
  if (auto norm = dyn_cast<BatchNormOp>(op))
    return {batchNorm(b, norm)};
  if (auto rotary = dyn_cast<RotaryEmbeddingOp>(op))
    return {rotaryEmbedding(b, rotary)};
  auto fused = dyn_cast<AttentionOp>(op);
  return fused ? attention(b, fused, zeroesNan) : Values();
}

} // namespace mlir::model
