#include "Attention.h"

namespace mlir::model {

Value joinHeads(ImportBuilder &b, Value value) {
  return b.flattenFrom(b.permute(value, {0, 2, 1, 3}), 2);
}

Value separateHeads(ImportBuilder &b, Value value, int64_t heads) {
  if (rankOf(value) != 3)
    fail("expected [batch, tokens, features], but got rank ", rankOf(value));
  const DimList d = b.dims(value);
  return b.permute(b.view(value, {d[0], d[1], heads, floorDiv(d[2], heads)}), {0, 2, 1, 3});
}

Value combineMasks(ImportBuilder &b, Value first, Value second) {
  if (!first || !second)
    return first ? first : second;
  if (dtypeOf(first) == DType::Bool)
    std::swap(first, second);
  if (dtypeOf(first) == DType::Bool)
    return b.op<AndOp>(first, second);
  return b.add(first, dtypeOf(second) == DType::Bool
                          ? b.where(second, b.scalarLike(first, 0), b.scalarLike(first, -INFINITY))
                          : second);
}

AttentionCall::Results AttentionCall::build(ImportBuilder &b) const {
  if (heads < 1 || kvHeads < 1 || heads % kvHeads || bool(pastKey) != bool(pastValue))
    fail(
        "the heads must be a positive multiple of the key heads, and a past needs keys and values");
  const double factor =
      scale ? *scale : 1 / std::sqrt(double(b.staticSize(query, 2)) / double(heads));
  auto present = [&](Value past, Value fresh) {
    return past ? b.concat({past, separateHeads(b, fresh, kvHeads)}, 2)
                : separateHeads(b, fresh, kvHeads);
  };
  if (softcap <= 0 && !wantsScores) {
    auto op = b.create<AttentionOp>(query, key, value, mask, pastKey, pastValue, heads, kvHeads,
                                    factor, causal, ZeroRows::Masked);
    return {op.getResult(),
            pastKey ? op.getPresent().front() : present({}, key),
            pastKey ? op.getPresent().back() : present({}, value),
            {}};
  }

  Results results{{}, present(pastKey, key), present(pastValue, value), {}};
  IntList sources = iota(0, std::min<int64_t>(heads, 1 << 16));
  for (int64_t &head : sources)
    head /= heads / kvHeads;
  auto repeated = [&](Value few) {
    return heads == kvHeads ? few : b.gather(few, b.ints(sources), 1);
  };
  auto &[scaled, capped, masked, weights] = results.scores;
  scaled = b.mul(b.matmul(separateHeads(b, query, heads),
                          b.permute(repeated(results.presentKey), {0, 1, 3, 2})),
                 factor);
  capped = softcap > 0 ? b.mul(b.op<TanhOp>(b.mul(scaled, 1 / softcap)), softcap) : scaled;
  masked = combineMasks(b, capped, mask);
  if (causal) {
    Value last = b.add(b.unsqueeze(b.indices(b.dims(query)[1]), {1}),
                       b.tensorOf(pastKey ? b.dims(pastKey)[2] : 0));
    masked = combineMasks(b, masked, b.op<LessEqualOp>(b.indices(b.dims(scaled)[3]), last));
  }
  Value seesNothing =
      b.op<EqualOp>(b.reduce<ReduceMaxOp>(masked, {3}), b.scalarLike(masked, -INFINITY));
  weights = b.where(seesNothing, b.scalarLike(masked, 0), b.op<SoftmaxOp>(masked, /*axis=*/3));
  results.result = joinHeads(b, b.matmul(weights, repeated(results.presentValue)));
  return results;
}

Value rotate(ImportBuilder &b, Value input, Value cos, Value sin, int64_t heads, bool interleaved) {
  auto doubled = [&](Value table) {
    table = b.toRank(table, 3);
    return interleaved
               ? b.flattenFrom(b.concat({b.unsqueeze(table, {3}), b.unsqueeze(table, {3})}, 3), 2)
               : b.concat({table, table}, 2);
  };
  const bool separate = rankOf(input) == 4;
  heads = separate ? b.staticSize(input, 1) : heads;
  Value rotated = b.op<RotaryEmbeddingOp>(separate ? joinHeads(b, input) : input, doubled(cos),
                                          doubled(sin), heads, interleaved);
  return separate ? separateHeads(b, rotated, heads) : rotated;
}

} // namespace mlir::model
