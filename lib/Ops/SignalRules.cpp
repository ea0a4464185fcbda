#include "model-mlir/Ops/ShapeContext.h"

#include <cmath>

namespace model_mlir {

double aspectScale(Aspect aspect, Ints from, Ints to) {
  float scale = aspect == Aspect::NotLarger ? INFINITY : 0;
  for (size_t i = 0; i < from.size(); ++i) {
    float ratio = float(to[i]) / float(std::max<int64_t>(from[i], 1));
    scale = aspect == Aspect::NotLarger ? std::min(scale, ratio) : std::max(scale, ratio);
  }
  return scale;
}

namespace rules {

static Dim toDim(float size) {
  return std::abs(size) < 0x1p62F ? Dim(int64_t(size)) : Dim::fault(Dim::Overflow);
}

static Dim scaled(ShapeContext &c, Dim size, std::optional<double> scale) {
  if (!scale || !c.check(*scale > 0, "a scale must be positive"))
    return c.unknown();
  // Such scales multiply exactly, so the size stays symbolic.
  if (double sixtyFourths = *scale * 64; sixtyFourths == std::floor(sixtyFourths) && *scale <= 1024)
    return floorDiv(size * int64_t(sixtyFourths), 64);
  return size.isKnown() ? toDim(float(size.value()) * float(*scale)) : c.unknown();
}

static void keepAspect(ShapeContext &c, const ResizeAttrs &attrs, Dims &shape) {
  Shape from, to;
  for (size_t i = 0; i < attrs.axes.size(); ++i) {
    if (Dim size = shape[attrs.axes[i]], target = c.element(1, i);
        size.isKnown() && target.isKnown()) {
      from.push_back(size.value());
      to.push_back(target.value());
    }
  }
  auto scale = float(aspectScale(attrs.aspect, from.span(), to.span()));
  for (size_t i = 0; i < attrs.axes.size(); ++i)
    shape[attrs.axes[i]] =
        from.size() == attrs.axes.size() ? toDim(std::round(scale * float(from[i]))) : c.unknown();
}

void resize(ShapeContext &c) {
  const auto &attrs = c.attrs<ResizeAttrs>();
  Dims shape = c.shape(0);
  size_t count = attrs.axes.size();
  c.axisSet(attrs.axes, shape.size());
  c.check(c.has(3) == (attrs.coordinates == Coordinates::TfCropAndResize),
          "a region of interest goes with tf_crop_and_resize");
  if (!c.check(c.has(1) || c.has(2), "sizes or scales must be given") ||
      (c.has(1) && !c.hasLength(1, count)) || (c.has(2) && !c.hasLength(2, count)) ||
      (c.has(3) && !c.hasLength(3, 2 * count)))
    return;
  if (c.has(1) && attrs.aspect != Aspect::Stretch)
    keepAspect(c, attrs, shape);
  else
    for (size_t i = 0; i < count; ++i)
      shape[attrs.axes[i]] =
          c.has(1) ? c.element(1, i) : scaled(c, shape[attrs.axes[i]], c.real(2, i));
  c.result(c.type(0), shape);
}

void gridSample(ShapeContext &c) {
  Dims shape = c.shape(0), grid = c.shape(1);
  if (!c.hasRank(0, 3, 5) || !c.hasRank(1, shape.size()))
    return;
  shape[0] = c.same(shape[0], grid[0], "the batch sizes");
  c.same(grid.back(), int64_t(shape.size() - 2), "the grid's coordinates and the spatial axes");
  for (size_t i = 2; i < shape.size(); ++i) {
    c.require(less(0, shape[i]), "the input is empty");
    shape[i] = grid[i - 1];
  }
  c.result(c.type(0), shape);
}

void roiAlign(ShapeContext &c) {
  const auto &attrs = c.attrs<RoiAlignAttrs>();
  if (!c.hasRank(0, 4) || !c.hasRank(2, 1))
    return;
  Dims input = c.shape(0);
  c.same(c.shape(1), {c.shape(2)[0], 4}, "the regions' sizes and the expected ones");
  c.require(less(0, input[2] * input[3]), "the input is empty");
  c.result(c.type(0), {c.shape(2)[0], input[1], attrs.height, attrs.width});
}

void dft(ShapeContext &c) {
  const auto &attrs = c.attrs<DftAttrs>();
  Dims shape = c.shape(0);
  if (!c.hasRank(0, 2, kMaxRank) || !c.isAxis(attrs.axis, shape.size() - 1) || !c.hasLength(1, 1))
    return;
  Dim length = c.element(1, 0);
  c.require(less(0, length), "the length must be positive");
  c.require(equal(shape.back(), 1) + equal(shape.back(), 2), "the last dimension must be 1 or 2");
  shape[attrs.axis] = attrs.onesided && !attrs.inverse ? floorDiv(length, 2) + 1 : length;
  shape.back() = attrs.onesided && attrs.inverse ? 1 : 2;
  c.result(c.type(0), shape);
}

void random(ShapeContext &c) {
  Dims shape;
  for (size_t i = 0; i < c.length(0) && c.check(i < kMaxRank, "the result's rank would be above 8");
       ++i)
    shape.push_back(c.element(0, i));
  c.result(DType::F32, shape);
}

} // namespace rules
} // namespace model_mlir
