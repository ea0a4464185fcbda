// Shape rules of the operators that compute shapes or rearrange elements.

#include "model-mlir/Ops/ShapeContext.h"

#include <cmath>

namespace model_mlir {

std::pair<Dim, Dim> resolveSlice(Dim size, Dim start, Dim end, Dim step) {
  auto fromEnd = [&](Dim index) { return select(less(index, 0), index + size, index); };
  Dim forward = less(0, step);
  Dim last = select(forward, size, size - 1);
  Dim first = minOf(maxOf(fromEnd(start), 0), last);
  Dim stop = minOf(maxOf(fromEnd(end), select(forward, 0, -1)), last);
  return {first, maxOf(ceilDiv(stop - first, step), 0)};
}

namespace rules {

static constexpr const char *kRankTooHigh = "the result's rank would be above 8";

static Dims elements(ShapeContext &c, size_t operand) {
  Dims dims;
  size_t length = c.length(operand);
  if (c.check(length <= kMaxRank, kRankTooHigh))
    for (size_t i = 0; i < length; ++i)
      dims.push_back(c.element(operand, i));
  return dims;
}

void computeShape(ShapeContext &c) {
  const auto &attrs = c.attrs<ComputeShapeAttrs>();
  if (!c.check(attrs.axes.size() == c.numOperands(), "each operand needs one axis"))
    return;
  for (size_t i = 0; i < attrs.axes.size(); ++i) {
    if (int64_t axis = attrs.axes[i]; axis >= 0)
      c.isAxis(axis, c.shape(i).size());
    else
      c.check(c.type(i) == DType::I64 && size_t(~axis) < c.length(i),
              "a shape has no such element");
  }
  Result<size_t> count = countResults(attrs.code, attrs.axes.size());
  Dims shape = c.declaredShape();
  c.check(count.ok(), "the expression is malformed or too deep");
  c.check(contains(kIndexTypes | kBoolType, c.declaredType()),
          "the result must be i64, i32 or boolean");
  c.check(product(shape).is(int64_t(*count)), "the result needs one element for each expression");
  c.result(c.declaredType(), shape);
}

void toList(ShapeContext &c) {
  Dim count = product(c.shape(0));
  c.check(count.isKnown(), "a list of sizes needs a static length");
  c.result(DType::I64, {count});
}

/// The size that -1 stands for. Sizes on both sides cancel first, so it is defined even where they
/// are zero.
static Dim inferredSize(Dims from, const Dims &to) {
  Dim divisor = 1;
  for (Dim size : to) {
    Dim *match = std::find_if(from.begin(), from.end(), [&](Dim dim) { return dim.is(size); });
    if (match != from.end())
      *match = 1;
    else
      divisor = divisor * select(equal(size, -1), 1, size);
  }
  return floorDiv(product(from), divisor);
}

void reshape(ShapeContext &c) {
  Dims from = c.shape(0), to = elements(c, 1);
  Dim inferred = 0;
  for (size_t i = 0; i < to.size(); ++i) {
    if (c.attrs<ReshapeAttrs>().zeroCopies && i < from.size())
      to[i] = select(equal(to[i], 0), from[i], to[i]);
    inferred = inferred + equal(to[i], -1);
  }
  c.require(lessEqual(inferred, 1), "only one size can be inferred");
  if (!inferred.is(0)) {
    Dim size = inferredSize(from, to);
    for (Dim &dim : to)
      dim = select(equal(dim, -1), size, dim);
  }
  c.same(product(from), product(to), "the numbers of elements");
  c.result(c.type(0), to);
}

void squeeze(ShapeContext &c) {
  Dims from = c.shape(0), to;
  unsigned axes = c.axisSet(c.attrs<SqueezeAttrs>().axes, from.size());
  for (size_t i = 0; i < from.size(); ++i) {
    if (axes >> i & 1)
      c.same(from[i], 1, "a squeezed size and 1");
    else
      to.push_back(from[i]);
  }
  c.result(c.type(0), to);
}

void unsqueeze(ShapeContext &c) {
  Dims from = c.shape(0), to;
  size_t rank = from.size() + c.attrs<UnsqueezeAttrs>().axes.size();
  if (!c.check(rank <= kMaxRank, kRankTooHigh))
    return;
  unsigned axes = c.axisSet(c.attrs<UnsqueezeAttrs>().axes, rank);
  for (size_t i = 0, next = 0; i < rank && !c.failed(); ++i)
    to.push_back(axes >> i & 1 ? 1 : from[next++]);
  c.result(c.type(0), to);
}

void permute(ShapeContext &c) {
  Dims from = c.shape(0), to;
  Ints perm = c.attrs<PermuteAttrs>().perm;
  c.axisSet(perm, from.size());
  if (!c.check(perm.size() == from.size(), "perm must list every axis"))
    return;
  for (int64_t axis : perm)
    to.push_back(from[axis]);
  c.result(c.type(0), to);
}

void expand(ShapeContext &c) { c.result(c.type(0), c.broadcast(c.shape(0), elements(c, 1))); }

void tile(ShapeContext &c) {
  Dims shape = c.shape(0);
  if (!c.hasLength(1, shape.size()))
    return;
  for (size_t i = 0; i < shape.size(); ++i)
    shape[i] = shape[i] * c.element(1, i);
  c.result(c.type(0), shape);
}

void slice(ShapeContext &c) {
  Dims shape = c.shape(0);
  Ints axes = c.attrs<SliceAttrs>().axes;
  c.axisSet(axes, shape.size());
  if (!c.hasLength(1, axes.size()) || !c.hasLength(2, axes.size()) || !c.hasLength(3, axes.size()))
    return;
  for (size_t i = 0; i < axes.size(); ++i) {
    c.require(notEqual(c.element(3, i), 0), "a step is zero");
    shape[axes[i]] =
        resolveSlice(shape[axes[i]], c.element(1, i), c.element(2, i), c.element(3, i)).second;
  }
  c.result(c.type(0), shape);
}

void concat(ShapeContext &c) {
  if (!c.check(c.numOperands() > 0, "there is nothing to join"))
    return;
  Dims shape = c.shape(0);
  int64_t axis = c.attrs<ConcatAttrs>().axis;
  c.isAxis(axis, shape.size());
  for (size_t operand = 1; operand < c.numOperands() && c.hasRank(operand, shape.size());
       ++operand) {
    c.check(c.type(operand) == c.type(0), "the operands' element types differ");
    Dims other = c.shape(operand);
    for (size_t i = 0; i < shape.size(); ++i)
      shape[i] = int64_t(i) == axis ? shape[i] + other[i]
                                    : c.same(shape[i], other[i], "sizes beside the axis");
  }
  c.result(c.type(0), shape);
}

void pad(ShapeContext &c) {
  const auto &attrs = c.attrs<PadAttrs>();
  Dims shape = c.shape(0);
  c.axisSet(attrs.axes, shape.size());
  if (c.has(2)) {
    c.check(c.type(2) == c.type(0), "the value must have the input's element type");
    c.same(product(c.shape(2)), 1, "the value's number of elements and 1");
  }
  if (!c.hasLength(1, 2 * attrs.axes.size()))
    return;
  for (size_t i = 0; i < attrs.axes.size(); ++i) {
    Dim &size = shape[attrs.axes[i]];
    size = size + c.element(1, i) + c.element(1, attrs.axes.size() + i);
  }
  c.result(c.type(0), shape);
}

void range(ShapeContext &c) {
  for (size_t i = 0; i < 3; ++i) {
    c.check(c.type(i) == c.type(0), "the operands' element types differ");
    c.same(product(c.shape(i)), 1, "an operand's number of elements and 1");
  }
  if (c.failed())
    return;
  if (!isFloat(c.type(0)))
    return c.result(c.type(0),
                    {maxOf(ceilDiv(c.element(1, 0) - c.element(0, 0), c.element(2, 0)), 0)});
  std::optional<double> start = c.real(0, 0), limit = c.real(1, 0), step = c.real(2, 0);
  if (!start || !limit || !step)
    return c.result(c.type(0), {c.unknown()});
  double span = c.type(0) == DType::F64 ? *limit - *start : float(*limit - *start);
  double count = std::ceil(span / *step);
  if (c.check(*step != 0 && count < 0x1p62, "the range does not end"))
    c.result(c.type(0), {int64_t(std::max(count, 0.0))});
}

} // namespace rules
} // namespace model_mlir
