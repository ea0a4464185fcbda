#include "model-mlir/Ops/ShapeContext.h"

namespace model_mlir::rules {

static Dims reduced(ShapeContext &c, Ints axes, bool keepDims) {
  Dims from = c.shape(0), to;
  unsigned set = c.axisSet(axes, from.size());
  for (size_t i = 0; i < from.size(); ++i)
    if (keepDims || !(set >> i & 1))
      to.push_back(set >> i & 1 ? 1 : from[i]);
  return to;
}

void reduce(ShapeContext &c) {
  const auto &attrs = c.attrs<ReduceAttrs>();
  if (!c.has(1))
    return c.result(c.type(0), reduced(c, attrs.axes, attrs.keepDims));
  Dims shape = c.shape(0);
  c.check(attrs.axes.empty(), "axes and a kept shape exclude each other");
  for (size_t i = 0; i < shape.size() && c.hasLength(1, shape.size()); ++i) {
    Dim kept = c.element(1, i);
    c.require(equal(kept, 1) + equal(kept, shape[i]), "a kept size must be 1 or the input's");
    shape[i] = kept;
  }
  c.result(c.type(0), shape);
}

void argReduce(ShapeContext &c) {
  const auto &attrs = c.attrs<ArgReduceAttrs>();
  Dims shape = reduced(c, {&attrs.axis, 1}, attrs.keepDims);
  if (!c.failed())
    c.require(less(0, c.shape(0)[attrs.axis]), "the axis is empty");
  c.result(DType::I64, shape);
}

void softmax(ShapeContext &c) {
  c.isAxis(c.attrs<SoftmaxAttrs>().axis, c.shape(0).size());
  c.result(c.type(0), c.shape(0));
}

void cumulate(ShapeContext &c) {
  auto rank = int64_t(c.shape(0).size());
  if (c.hasLength(1, 1))
    c.require(less(c.element(1, 0), rank) * lessEqual(-rank, c.element(1, 0)),
              "the axis is out of range");
  c.result(c.type(0), c.shape(0));
}

void topK(ShapeContext &c) {
  Dims shape = c.shape(0);
  int64_t axis = c.attrs<TopKAttrs>().axis;
  if (!c.isAxis(axis, shape.size()) || !c.hasLength(1, 1))
    return;
  c.require(lessEqual(c.element(1, 0), shape[axis]), "k is larger than the axis");
  shape[axis] = c.element(1, 0);
  c.result(c.type(0), shape);
  c.result(DType::I64, shape);
}

void nonZero(ShapeContext &c) { c.result(DType::I64, {int64_t(c.shape(0).size()), c.unknown()}); }

void unique(ShapeContext &c) {
  if (!c.hasRank(0, 2))
    return;
  Dim count = c.unknown();
  c.result(DType::I64, {count});
  c.result(DType::I64, {c.shape(0)[0]});
  c.result(DType::I64, {count});
}

void nonMaxSuppression(ShapeContext &c) {
  if (!c.hasRank(0, 3) || !c.hasRank(1, 3))
    return;
  Dims scores = c.shape(1);
  c.same(c.shape(0), {scores[0], scores[2], 4}, "the boxes' sizes and the scores'");
  for (size_t i = 2; i < 5; ++i)
    c.same(product(c.shape(i)), 1, "a limit's number of elements and 1");
  c.result(DType::I64, {c.unknown(), 3});
}

} // namespace model_mlir::rules
