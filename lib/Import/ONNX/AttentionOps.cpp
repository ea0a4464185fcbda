// The layers of language models that ONNX defines.

#include "Attention.h"
#include "Experts.h"
#include "Node.h"

namespace mlir::model::onnx {
namespace {

void attention(Node &n) {
  const bool separate = rankOf(n.input(0, 3, 4)) == 4;
  auto joined = [&](size_t index) {
    return separate ? joinHeads(n, n.input(index, 4, 4)) : n.input(index, 3, 3);
  };
  auto headCount = [&](size_t index, Text name) {
    return separate ? n.integer(name, n.staticSize(n.input(index), 1)) : n.integer(name);
  };
  AttentionCall call{joined(0),
                     joined(1),
                     joined(2),
                     headCount(0, "q_num_heads"),
                     headCount(1, "kv_num_heads"),
                     n.optional(3),
                     n.optional(4),
                     n.optional(5)};
  n.ignore({"softmax_precision"});
  call.scale = n.has("scale") ? std::optional(n.real("scale")) : std::nullopt;
  call.causal = n.flag("is_causal");
  call.softcap = n.real("softcap", 0);
  call.wantsScores = n.wants(3);

  const Dim tokens = n.dims(call.query)[1], past = call.pastKey ? n.dims(n.input(4, 4, 4))[2] : 0,
            keys = past + n.dims(call.key)[1];
  if (call.mask && dtypeOf(call.mask) != DType::Bool)
    call.mask = n.cast(call.mask, dtypeOf(call.query));
  // Since opset 24, a mask may be shorter than the keys.
  if (call.mask && n.opset >= 24 && rankOf(call.mask) > 0)
    call.mask =
        n.padAxis(call.mask, rankOf(call.mask) - 1, 0, keys - n.dims(call.mask).back(),
                  n.scalarLike(call.mask, dtypeOf(call.mask) == DType::Bool ? 0 : -INFINITY));
  Value valid = n.optional(6) ? n.unsqueeze(n.input(6, 1, 1), {1, 2, 3}) : Value();
  auto allow = [&](Value allowed) { call.mask = combineMasks(n, call.mask, allowed); };
  auto limitDistance = [&](int64_t most, bool ahead) {
    Value own = n.add(n.unsqueeze(n.indices(tokens), {1}),
                      valid ? n.sub(valid, n.tensorOf(tokens)) : n.tensorOf(past));
    allow(n.op<LessEqualOp>(ahead ? n.sub(n.indices(keys), own) : n.sub(own, n.indices(keys)),
                            n.ints(most)));
  };
  if (valid)
    allow(n.op<LessOp>(n.indices(keys), valid));
  if (valid && std::exchange(call.causal, false))
    limitDistance(0, true);
  for (auto [name, ahead] :
       {std::pair("left_window_size", false), std::pair("right_window_size", true)})
    if (int64_t size = n.integer(name, -1); size >= 0)
      limitDistance(size, ahead);

  const AttentionCall::Results results = call.build(n);
  n.outputs({separate ? separateHeads(n, results.result, call.heads) : results.result,
             results.presentKey, results.presentValue});
  n.output(results.scores[n.axisIn(n.integer("qk_matmul_output_mode", 0), 4)], 3);
}

void rotaryEmbedding(Node &n) {
  const int64_t rotated = n.integer("rotary_embedding_dim", 0);
  auto table = [&](size_t index) {
    Value rows = n.optional(3) ? n.gather(n.input(index), n.input(3)) : n.input(index);
    return rotated ? n.slice(rows, rankOf(rows) - 1, 0, rotated / 2) : rows;
  };
  n.output(rotate(n, n.input(0, 3, 4), table(1), table(2), n.integer("num_heads", 0),
                  n.flag("interleaved")));
}

void causalConv(Node &n) {
  Value x = n.input(0, 3, 3), weight = n.input(1, 3, 3);
  const int64_t dilation = n.integer("dilation", 1);
  const Dim history = (n.dims(weight)[2] - 1) * dilation, length = n.dims(x)[2];
  Value joined = n.optional(3) ? n.concat({n.input(3), x}, 2) : n.padAxis(x, 2, history, 0);
  Sliding sliding = Sliding::plain(1);
  sliding.dilations = {dilation};
  Value result = n.conv(joined, weight, n.optional(2), sliding, n.staticSize(weight, 0));
  const StringRef activation = n.text("activation", "none");
  if (activation != "none" && activation != "silu" && activation != "swish")
    fail("there is no activation '", Text(activation), "'");
  n.outputs({activation == "none" ? result : n.op<SiluOp>(result),
             n.part(joined, 2, length, length + history)});
}

/// A loop over the tokens, with a state of [batch, heads, key width, value width].
void linearAttention(Node &n) {
  n.ignore({"chunk_size"});
  const StringRef rule = n.text("update_rule", "gated_delta");
  if (!llvm::is_contained<StringRef>({"linear", "gated", "delta", "gated_delta"}, rule))
    fail("there is no update rule '", Text(rule), "'");
  const int64_t keyHeads = n.integer("kv_num_heads"), valueHeads = n.integer("v_num_heads", 0),
                heads = valueHeads ? valueHeads : keyHeads;
  // As [tokens, batch, heads, rows, width], so that a step's products are matmuls.
  auto byToken = [&](size_t index, Dim count, Dim rows = 1) {
    const DimList d = n.dims(n.input(index, 3, 3));
    return n.moveAxis(n.view(n.cast(n.input(index), DType::F32),
                             {d[0], d[1], count, rows, floorDiv(d[2], count * rows)}),
                      1, 0);
  };
  auto forEachHead = [&](Value x) {
    return heads == keyHeads
               ? x
               : n.gather(x, n.div(n.indices(heads), n.tensorOf(floorDiv(heads, keyHeads))), 2);
  };
  Value queries = forEachHead(byToken(0, keyHeads, floorDiv(n.integer("q_num_heads"), keyHeads))),
        keys = forEachHead(byToken(1, keyHeads)), values = byToken(2, heads);
  Value decays = rule.starts_with("gated") ? n.op<ExpOp>(byToken(4, heads)) : Value();
  Value rates = rule.ends_with("delta") ? byToken(5, n.dims(n.input(5, 3, 3))[2]) : Value();
  const DimList k = n.dims(keys), v = n.dims(values);
  Value start = n.optional(3) ? n.cast(n.input(3), DType::F32)
                              : n.expand(n.scalar(DType::F32, 0), {k[1], heads, k[4], v[4]});
  Value always = n.scalar(DType::Bool, 1);
  const SmallVector<Value> results =
      repeat(n, n.tensorOf(k[0]), always, start, [&](ValueRange arguments) {
        auto now = [&](Value sequence) { return n.gather(sequence, arguments[0]); };
        Value state = decays ? n.mul(arguments[1], n.moveAxis(now(decays), 3, 2)) : arguments[1],
              value = now(values);
        value = rates ? n.mul(now(rates), n.sub(value, n.matmul(now(keys), state))) : value;
        state = n.add(state, n.mul(n.moveAxis(now(keys), 3, 2), value));
        SmallVector<Value> yields = {always, state, n.matmul(now(queries), state)};
        yields.append(n.wants(2), state);
        return yields;
      });
  const double scale = n.real("scale", 0);
  Value output =
      n.mul(results[1], scale != 0 ? scale : 1 / std::sqrt(double(n.staticSize(keys, 4))));
  const DType stateType = dtypeOf(n.optional(3) ? n.input(3) : n.input(0));
  n.outputs({n.cast(n.flattenFrom(n.moveAxis(output, 0, 1), 2), dtypeOf(n.input(0))),
             n.cast(results[0], stateType)});
  if (n.wants(2))
    n.output(n.cast(n.moveAxis(results[2], 0, 1), stateType), 2);
}

void groupedMatmul(Node &n) {
  Value chosen = n.gather(n.input(1, 3, 3), n.input(2, 2, 2));
  Value rows = n.unsqueeze(n.input(0, 2, 2), {1, 2});
  chosen = n.flag("transB") ? n.permute(chosen, {0, 1, 3, 2}) : chosen;
  Value routed = routedProduct(n, rows, chosen);
  Value result = n.squeeze(routed ? routed : n.matmul(rows, chosen), {2});
  n.output(n.optional(3) ? n.add(result, n.gather(n.input(3), n.input(2))) : result);
}

} // namespace

void addAttentionOps(Handlers &ops) {
  ops["Attention"] = attention;
  ops["CausalConvWithState"] = causalConv;
  ops["GroupedMatMul"] = groupedMatmul;
  ops["LinearAttention"] = linearAttention;
  ops["RotaryEmbedding"] = rotaryEmbedding;
}

} // namespace mlir::model::onnx
