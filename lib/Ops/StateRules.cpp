// Shape rules of the operators that have effects.

#include "model-mlir/Ops/Rules.h"

namespace model_mlir::rules {

void noResult(ShapeContext &) {}

void write(ShapeContext &c) {
  c.check(c.type(1) == c.type(0), "the value must have the state's element type");
  expect(c, 1, c.shape(0), "the value's sizes and the state's");
}

void update(ShapeContext &c) {
  Dims written = c.shape(0);
  const int64_t axis = c.attrs<PutAttrs>().axis;
  if (!c.isAxis(axis, written.size()) || !c.hasRank(1, 1))
    return;
  written[axis] = c.shape(1)[0];
  c.check(c.type(2) == c.type(0), "the updates must have the input's element type");
  expect(c, 2, written, "the updates and what the indices select");
}

void put(ShapeContext &c) {
  update(c);
  c.result(c.type(0), c.shape(0));
}

void cachedAttention(ShapeContext &c) {
  const auto &attrs = c.attrs<AttentionAttrs>();
  c.check(attrs.heads > 0 && attrs.kvHeads > 0 && attrs.heads % attrs.kvHeads == 0,
          "heads must be a positive multiple of kv_heads");
  if (!c.hasRank(0, 3) || !c.hasRank(1, 4) || !c.hasRank(2, 4))
    return;
  const Dims query = c.shape(0), keys = c.shape(1);
  const Dim batch = c.same(query[0], keys[0], "the batch sizes"), width = c.shape(2)[3];
  c.check(c.type(1) == c.type(2), "the keys' and the values' element types differ");
  c.same(keys[1], attrs.kvHeads, "the keys' heads and kv_heads");
  c.same(query[2], keys[3] * attrs.heads, "the query's features and the keys'");
  expect(c, 2, {batch, keys[1], keys[2], width}, "the values' sizes and the keys'");
  checkMask(c, {batch, attrs.heads, query[1], keys[2]});
  c.result(c.type(0), {batch, query[1], width * attrs.heads});
}

} // namespace model_mlir::rules
