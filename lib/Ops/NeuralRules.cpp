// Shape rules of matrix products, norms, attention and recurrent layers.

#include "model-mlir/Ops/Rules.h"

namespace model_mlir::rules {

void expect(ShapeContext &c, size_t operand, const Dims &shape, const char *what) {
  if (c.has(operand))
    c.same(c.shape(operand), shape, what);
}

void broadcastsTo(ShapeContext &c, const Dims &from, const Dims &to, const char *problem) {
  if (!c.check(from.size() <= to.size(), problem))
    return;
  for (size_t i = 0; i < from.size(); ++i)
    c.require(equal(from[i], 1) + equal(from[i], to[to.size() - from.size() + i]), problem);
}

Dims multiplied(ShapeContext &c) {
  if (!c.hasRank(0, 2, kMaxRank) || !c.hasRank(1, 2, kMaxRank))
    return {};
  Dims a = c.shape(0), b = c.shape(1);
  c.same(a.back(), b[b.size() - 2], "the inner sizes");
  Dims shape = c.broadcast(a.slice(0, a.size() - 2), b.slice(0, b.size() - 2));
  shape.push_back(a[a.size() - 2]);
  shape.push_back(b.back());
  return shape;
}

void matmul(ShapeContext &c) {
  c.check(c.type(0) == c.type(1), "the operands' element types differ");
  c.result(c.type(0), multiplied(c));
}

void addmm(ShapeContext &c) {
  if (!c.hasRank(1, 2) || !c.hasRank(2, 2))
    return;
  Dims a = c.shape(1), b = c.shape(2), shape = {a[0], b[1]};
  c.same(a[1], b[0], "the inner sizes");
  broadcastsTo(c, c.shape(0), shape, "the bias does not broadcast to the product");
  c.result(c.type(1), shape);
}

void linear(ShapeContext &c) {
  if (!c.hasRank(0, 1, kMaxRank) || !c.hasRank(1, 2))
    return;
  Dims shape = c.shape(0), weight = c.shape(1);
  bool outFirst = c.attrs<LinearAttrs>().weightLayout == WeightLayout::OutIn;
  c.same(shape.back(), weight[outFirst], "the input's and the weight's features");
  shape.back() = weight[!outFirst];
  expect(c, 2, {shape.back()}, "the bias and the output features");
  expect(c, 3, shape, "the residual and the result");
  c.result(c.type(0), shape);
}

void batchNorm(ShapeContext &c) {
  for (size_t i = 1; i < 5 && c.hasRank(0, 2, kMaxRank); ++i)
    expect(c, i, {c.shape(0)[1]}, "the statistics and the channels");
  c.result(c.type(0), c.shape(0));
}

void norm(ShapeContext &c) {
  if (!c.hasRank(0, 1, kMaxRank))
    return;
  expect(c, 1, {c.shape(0).back()}, "the scale and the features");
  expect(c, 2, {c.shape(0).back()}, "the bias and the features");
  c.result(c.type(0), c.shape(0));
}

static Dim headWidth(ShapeContext &c, Dim features, int64_t heads) {
  Dim width = floorDiv(features, heads);
  c.require(equal(width * heads, features), "the features do not divide into the heads");
  return width;
}

void rotaryEmbedding(ShapeContext &c) {
  int64_t heads = c.attrs<RotaryEmbeddingAttrs>().heads;
  if (!c.hasRank(0, 3) || !c.hasRank(1, 3) || !c.check(heads > 0, "there must be a head"))
    return;
  Dims shape = c.shape(0), table = c.shape(1);
  c.same(table, c.shape(2), "cos and sin");
  broadcastsTo(c, table.slice(0, 2), shape.slice(0, 2),
               "cos and sin do not broadcast to the tokens");
  c.require(lessEqual(table[2], headWidth(c, shape[2], heads)),
            "cos and sin are wider than a head");
  c.require(equal(apply(ExprOp::Mod, table[2], 2), 0), "cos and sin need an even width");
  c.result(c.type(0), shape);
}

void checkMask(ShapeContext &c, const Dims &scores) {
  if (!c.has(3))
    return;
  Dims mask = c.shape(3);
  if (mask.size() == kSelectingMaskRank) {
    c.check(c.type(3) != DType::Bool, "a mask that selects must be floats");
    c.same(mask[0], 2, "the parts of a mask that selects and two");
    mask = mask.slice(1, mask.size());
  }
  broadcastsTo(c, mask, scores, "the mask does not broadcast to the scores");
}

void attention(ShapeContext &c) {
  const auto &attrs = c.attrs<AttentionAttrs>();
  c.check(attrs.heads > 0 && attrs.kvHeads > 0 && attrs.heads % attrs.kvHeads == 0,
          "heads must be a positive multiple of kv_heads");
  c.check(c.has(4) == c.has(5), "a past needs both keys and values");
  if (!c.hasRank(0, 3) || !c.hasRank(1, 3) || !c.hasRank(2, 3) || (c.has(4) && !c.hasRank(4, 4)))
    return;
  Dims query = c.shape(0), value = c.shape(2);
  Dim batch = c.same(query[0], value[0], "the batch sizes");
  Dim width = headWidth(c, query[2], attrs.heads),
      valueWidth = headWidth(c, value[2], attrs.kvHeads);
  Dim past = c.has(4) ? c.shape(4)[2] : 0, keys = past + value[1];
  expect(c, 1, {batch, value[1], width * attrs.kvHeads}, "the keys' sizes and the expected ones");
  expect(c, 4, {batch, attrs.kvHeads, past, width}, "the past keys' sizes and the expected ones");
  expect(c, 5, {batch, attrs.kvHeads, past, valueWidth},
         "the past values' sizes and the expected ones");
  checkMask(c, {batch, attrs.heads, query[1], keys});
  c.result(c.type(0), {batch, query[1], valueWidth * attrs.heads});
  if (c.has(4)) {
    c.result(c.type(0), {batch, attrs.kvHeads, keys, width});
    c.result(c.type(0), {batch, attrs.kvHeads, keys, valueWidth});
  }
}

static void recurrent(ShapeContext &c, int64_t gates, int states, int64_t extraPerFeature) {
  if (!c.hasRank(0, 3) || !c.hasRank(1, 3))
    return;
  int64_t directions = c.attrs<RecurrentAttrs>().direction == Direction::Bidirectional ? 2 : 1;
  Dims input = c.shape(0);
  Dim hidden = c.shape(1)[2];
  Dims state = {directions, input[1], hidden};
  c.check((states == 2 || !c.has(3)) && (extraPerFeature || !c.has(5)),
          "an operand does not apply to this layer");
  c.same(input[2], hidden * (directions * gates), "the projection's features and the gates'");
  expect(c, 1, {directions, hidden * gates, hidden}, "the weight's sizes and the expected ones");
  expect(c, 2, state, "the initial state's sizes and the expected ones");
  expect(c, 3, state, "the initial cell's sizes and the expected ones");
  expect(c, 4, {input[1]}, "the lengths and the batch");
  expect(c, 5, {directions, hidden * extraPerFeature},
         "the extra weights' sizes and the expected ones");
  c.result(c.type(0), {input[0], directions, input[1], hidden});
  for (int i = 0; i < states; ++i)
    c.result(c.type(0), state);
}

void lstm(ShapeContext &c) { recurrent(c, 4, 2, 3); }
void gru(ShapeContext &c) { recurrent(c, 3, 1, 1); }
void rnn(ShapeContext &c) { recurrent(c, 1, 1, 0); }

} // namespace model_mlir::rules
