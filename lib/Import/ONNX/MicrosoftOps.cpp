// The com.microsoft operators that ONNX Runtime's optimiser and model builder write.

#include "Attention.h"
#include "GraphImporter.h"

namespace mlir::model::onnx {
namespace {

Value plus(Node &n, Value value, Value optional) {
  return optional ? n.add(value, optional) : value;
}

/// ONNX Runtime takes no negative index into a table.
Value lookUp(Node &n, Value table, Value indices) {
  n.requireNatural(indices);
  return n.gather(table, indices);
}

template <typename Op> void skipNorm(Node &n) {
  constexpr bool kCentres = std::is_same_v<Op, LayerNormOp>;
  Value sum = n.add(plus(n, n.input(0, 1), n.optional(kCentres ? 4 : 3)), n.input(1));
  n.output(n.normalize<Op>(sum, rankOf(sum) - 1, n.input(2), kCentres ? n.optional(3) : Value(),
                           n.real("epsilon", 1e-12)));
  n.output(sum, 3);
}

void embedLayerNorm(Node &n) {
  n.ignore({"mask_index_type"});
  Value ids = n.input(0, 2, 2), mask = n.optional(7);
  Value sum = n.add(lookUp(n, n.input(2), ids),
                    n.optional(8) ? lookUp(n, n.input(3), n.input(8))
                                  : n.gather(n.input(3), n.indices(n.dims(ids)[1])));
  if (n.optional(1))
    sum = n.add(sum, lookUp(n, n.input(4), n.input(1)));
  Value lengths =
      mask ? n.reduce<ReduceSumOp>(n.cast(n.op<EqualOp>(mask, n.scalarLike(mask, 1)), DType::I32),
                                   {1}, false)
           : n.expand(n.scalar(DType::I32, 0), n.dims(ids)[0]);
  n.outputs({n.normalize<LayerNormOp>(sum, 2, n.input(5), n.input(6), n.real("epsilon", 1e-12)),
             lengths, sum});
}

void fusedMatmul(Node &n) {
  n.expect("transBatchA", 0);
  n.expect("transBatchB", 0);
  if (n.flag("transA") && rankOf(n.input(0)) > 1 && rankOf(n.input(1)) == 1)
    fail("transA with a vector on the right is not supported");
  auto operand = [&](size_t index, Text name) {
    return n.flag(name) && rankOf(n.input(index)) > 1 ? n.moveAxis(n.input(index), -1, -2)
                                                      : n.input(index);
  };
  n.output(n.mul(n.matmul(operand(0, "transA"), operand(1, "transB")), n.real("alpha", 1)));
}

/// Reads the attributes that the attentions share, and applies a mask of valid keys: their number
/// in each row, or a flag for each key.
AttentionCall::Results attend(Node &n, AttentionCall call, Value valid) {
  const double scale = n.real("scale", 0), filler = n.real("mask_filter_value", -10000);
  call.scale = scale == 0 ? std::nullopt : std::optional(scale);
  const Dim tokens = n.dims(call.query)[1], past = call.pastKey ? n.dims(call.pastKey)[2] : 0,
            keys = past + n.dims(call.key)[1];
  ShapeAnalysis &sizes = *n.importer.analysis;
  call.causal = n.flag("unidirectional");
  // The last query sees every key, even where there are more new keys than queries.
  if (call.causal && !lessEqual(sizes.shapeOf(call.key)[1], sizes.shapeOf(call.query)[1]).is(1)) {
    Value own = n.unsqueeze(n.indices(tokens), {1});
    call.causal = false;
    call.mask =
        combineMasks(n, call.mask,
                     n.op<OrOp>(n.op<LessEqualOp>(n.indices(keys), n.add(own, n.tensorOf(past))),
                                n.op<EqualOp>(own, n.tensorOf(tokens - 1))));
  }
  if (valid && rankOf(valid) == 1) {
    // A list that also holds start positions is longer than the batch, and fails this reshape.
    valid = n.op<LessOp>(n.indices(keys),
                         n.view(n.cast(valid, DType::I64), {n.dims(call.query)[0], 1}));
  }
  if (valid) {
    Value allowed = n.op<LessOp>(n.scalarLike(valid, 0), valid);
    allowed = n.unsqueeze(allowed, iota(1, 5 - rankOf(valid)));
    call.mask = combineMasks(
        n, call.mask,
        n.where(allowed, n.scalarLike(call.query, 0), n.scalarLike(call.query, filler)));
  }
  return call.build(n);
}

void attention(Node &n) {
  n.expect("do_rotary", 0);
  n.expect("past_present_share_buffer", 0);
  // It counts only with do_rotary.
  n.ignore({"rotary_embedding_dim"});
  Value weights = n.input(1, 2, 2), bias = n.optional(2),
        past = n.optional(4) ? n.input(4, 5, 5) : Value();
  const IntList widths = n.integers("qkv_hidden_sizes", IntList(3, n.staticSize(weights, 1) / 3));
  if (widths.size() != 3)
    fail("qkv_hidden_sizes needs three entries");
  Dim start = 0;
  auto project = [&](int64_t width) {
    const Dim first = std::exchange(start, start + width);
    return plus(n, n.matmul(n.input(0, 3, 3), n.part(weights, 1, first, start)),
                bias ? n.part(bias, 0, first, start) : bias);
  };
  auto half = [&](double index) {
    return past ? n.gather(past, n.scalar(DType::I64, index)) : past;
  };
  const int64_t heads = n.integer("num_heads");
  const auto results = attend(n,
                              {project(widths[0]), project(widths[1]), project(widths[2]), heads,
                               heads, n.optional(5), half(0), half(1)},
                              n.optional(3));
  n.output(results.result);
  if (n.wants(1))
    n.output(
        n.concat({n.unsqueeze(results.presentKey, {0}), n.unsqueeze(results.presentValue, {0})}, 0),
        1);
}

void multiHeadAttention(Node &n) {
  Dim start = 0;
  // Keys and values that come split into heads already have their bias.
  auto operand = [&](size_t index) {
    Value x = n.input(index, 3, index ? 4 : 3), joined = rankOf(x) == 4 ? joinHeads(n, x) : x;
    const Dim first = std::exchange(start, start + n.staticSize(joined, 2));
    return n.optional(3) && rankOf(x) == 3 ? n.add(x, n.part(n.input(3), 0, first, start)) : joined;
  };
  auto past = [&](size_t index) { return n.optional(index) ? n.input(index, 4, 4) : Value(); };
  const int64_t heads = n.integer("num_heads");
  const auto results =
      attend(n, {operand(0), operand(1), operand(2), heads, heads, n.optional(5), past(6), past(7)},
             n.optional(4));
  n.outputs({results.result, results.presentKey, results.presentValue});
}

/// Each row's new tokens go after its own valid past, in a cache that may be longer than that.
void groupQueryAttention(Node &n) {
  if (n.integer("smooth_softmax", 0) > 0)
    fail("smooth_softmax is not supported");
  const int64_t heads = n.integer("num_heads"), kvHeads = n.integer("kv_num_heads");
  Value query = n.input(0, 3, 3), key = n.optional(1), value = n.optional(2);
  if (!key) {
    const Dim width = floorDiv(n.staticSize(query, 2), Dim(kvHeads) * 2 + heads),
              keysAt = width * heads, valuesAt = keysAt + width * kvHeads;
    key = n.part(query, 2, keysAt, valuesAt);
    value = n.part(query, 2, valuesAt, INT64_MAX);
    query = n.part(query, 2, 0, keysAt);
  }
  const DimList dims = n.dims(query);
  const Dim total = n.elements(n.reshape(n.input(6), 1))[0];
  Value lengths = n.add(n.view(n.cast(n.input(5), DType::I64), {dims[0], 1}), 1);
  Value positions =
      n.add(n.op<MaxOp>(n.sub(lengths, n.tensorOf(dims[1])), n.ints(0)), n.indices(dims[1]));
  const bool interleaved = n.flag("rotary_interleaved");
  Value cos = n.optional(7), sin = n.optional(8), rows = positions;
  if (n.optional(9)) {
    // Of a first prompt's positions, only the very first counts.
    Value first = n.part(n.reshape(n.input(9), -1), 0, 0, 1);
    rows = n.where(n.cast(n.tensorOf(equal(total, dims[1])), DType::Bool),
                   n.add(n.indices(dims[1]), first), n.input(9));
  }
  if (n.flag("do_rotary")) {
    cos = lookUp(n, n.input(7), rows);
    sin = n.gather(n.input(8), rows);
    query = rotate(n, query, cos, sin, heads, interleaved);
    key = rotate(n, key, cos, sin, kvHeads, interleaved);
  }
  auto cached = [&](Value fresh, size_t index) {
    if (fresh = separateHeads(n, fresh, kvHeads); !n.optional(index))
      return fresh;
    Value past = n.input(index, 4, 4),
          grown = n.padAxis(past, 2, 0, maxOf(total - n.dims(past)[2], 0));
    // What lies past a row's end may be anything, even NaN, and comes out as zeros.
    Value isUsed = n.op<LessOp>(n.indices(n.dims(grown)[2]), n.part(positions, 1, 0, 1));
    grown = n.where(n.unsqueeze(isUsed, {1, 3}), grown, n.scalarLike(grown, 0));
    return n.op<ScatterElementsOp>(grown, n.expand(n.unsqueeze(positions, {1, 3}), n.dims(fresh)),
                                   fresh, /*axis=*/2);
  };
  Value keys = cached(key, 3), values = cached(value, 4), order = n.indices(n.dims(keys)[2]);
  // A query in a row's padding sees what the row's last token does.
  Value distance = n.sub(n.unsqueeze(n.op<MinOp>(positions, n.add(lengths, -1)), {1, 3}), order);
  Value allowed = n.op<LessEqualOp>(n.ints(0), distance);
  if (int64_t window = n.integer("local_window_size", -1); window >= 0)
    allowed = n.op<AndOp>(allowed, n.op<LessOp>(distance, n.ints(window)));
  Value bias = n.optional(10) ? n.input(10, 4, 4) : Value();
  bias = bias ? n.padAxis(bias, 3, 0, n.dims(keys)[2] - n.dims(bias)[3]) : bias;
  const double scale = n.real("scale", 0);
  const AttentionCall call{query,
                           joinHeads(n, keys),
                           joinHeads(n, values),
                           heads,
                           kvHeads,
                           combineMasks(n, allowed, bias),
                           {},
                           {},
                           scale == 0 ? std::nullopt : std::optional(scale),
                           false,
                           n.real("softcap", 0)};
  n.outputs({call.build(n).result, keys, values});
}

void rotaryEmbedding(Node &n) {
  n.expect("is_packed_batching", 0);
  if (n.real("scale", 1) != 1)
    fail("a scale is not supported");
  Value x = n.input(0, 3, 4), positions = n.input(1);
  if (rankOf(positions) < 2)
    positions = n.add(n.indices(n.dims(x)[rankOf(x) - 2]), positions);
  int64_t heads = n.integer("num_heads", 0);
  if (!heads && rankOf(x) == 3)
    heads = n.staticSize(x, 2) / std::max<int64_t>(2 * n.staticSize(n.input(2), 1), 1);
  const int64_t half = n.integer("rotary_embedding_dim", 0) / 2;
  // Rows are `half` apart, even in a cache that has wider ones.
  auto table = [&](size_t index) {
    Value cache = n.input(index, 2, 2);
    const Dim rows = n.dims(cache)[0];
    if (half > 0 && half != sizesOf(cache)[1])
      cache = n.view(n.part(n.reshape(cache, -1), 0, 0, rows * half), {rows, half});
    return cache;
  };
  Value cos = lookUp(n, table(2), positions);
  n.output(rotate(n, x, cos, n.gather(table(3), positions), heads, n.flag("interleaved")));
}

} // namespace

void addMicrosoftOps(Handlers &ops) {
  auto add = [&](const char *name, Handler handler) {
    ops[join({"com.microsoft.", name})] = std::move(handler);
  };
  add("Attention", attention);
  add("BiasGelu", [](Node &n) { n.output(n.op<GeluOp>(n.add(n.input(0), n.input(1)))); });
  add("EmbedLayerNormalization", embedLayerNorm);
  add("FastGelu", [](Node &n) { n.output(n.op<GeluTanhOp>(plus(n, n.input(0), n.optional(1)))); });
  add("FusedMatMul", fusedMatmul);
  add("Gelu", [](Node &n) { n.output(n.op<GeluOp>(n.input(0))); });
  add("GroupQueryAttention", groupQueryAttention);
  add("MultiHeadAttention", multiHeadAttention);
  add("QuickGelu", [](Node &n) {
    n.output(n.mul(n.input(0), n.op<SigmoidOp>(n.mul(n.input(0), n.real("alpha", 1.702)))));
  });
  add("RotaryEmbedding", rotaryEmbedding);
  add("SkipLayerNormalization", skipNorm<LayerNormOp>);
  add("SkipSimplifiedLayerNormalization", skipNorm<RmsNormOp>);
}

} // namespace mlir::model::onnx
