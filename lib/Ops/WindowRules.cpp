// Shape rules of convolutions and pooling.

#include "model-mlir/Ops/Rules.h"

namespace model_mlir {

std::pair<Dim, Dim> resolvePads(Padding padding, Ints pads, size_t axis, Dim size, Dim span,
                                int64_t stride) {
  if (padding == Padding::Explicit)
    return {pads[axis], pads[pads.size() / 2 + axis]};
  Dim total = maxOf((ceilDiv(size, stride) - 1) * stride + span - size, 0);
  Dim before = floorDiv(padding == Padding::SameUpper ? total : total + 1, 2);
  return {before, total - before};
}

namespace rules {
namespace {

/// The positions of the channel axis and of the first spatial axis.
struct Axes {
  size_t channel, spatial, count;
};

bool within(Ints values, size_t count, int64_t least) {
  return values.size() == count && std::ranges::all_of(values, [&](int64_t value) {
           return value >= least && value <= INT32_MAX;
         });
}

template <typename Attrs>
Axes checkWindow(ShapeContext &c, const Attrs &attrs, int64_t leastPad = 0) {
  if (!c.hasRank(0, 3, 5))
    return {};
  size_t count = c.shape(0).size() - 2;
  c.check(within(attrs.strides, count, 1), "each spatial axis needs a positive stride");
  c.check(within(attrs.dilations, count, 1), "each spatial axis needs a positive dilation");
  c.check(within(attrs.pads, 2 * count, leastPad),
          "each spatial axis needs two pads that are not negative");
  return attrs.layout == Layout::ChannelsFirst ? Axes{1, 2, count} : Axes{count + 1, 1, count};
}

template <typename Attrs>
Dim windowCount(ShapeContext &c, const Attrs &attrs, size_t axis, Dim size, Dim kernel, bool ceil) {
  int64_t stride = attrs.strides[axis];
  c.require(less(0, kernel), "the window is empty");
  if (attrs.padding != Padding::Explicit)
    return ceilDiv(size, stride);
  Dim span = (kernel - 1) * attrs.dilations[axis] + 1;
  auto [before, after] = resolvePads(attrs.padding, attrs.pads, axis, size, span, stride);
  Dim room = size + before + after - span;
  if (!ceil)
    return floorDiv(room, stride) + 1;
  // A window must start inside the input or the padding before it.
  return minOf(ceilDiv(room, stride) + 1, ceilDiv(size + before, stride));
}

} // namespace

Dims pooled(ShapeContext &c, const PoolAttrs &attrs) {
  Axes axes = checkWindow(c, attrs);
  Dims shape = c.shape(0);
  if (c.check(within(attrs.kernel, axes.count, 1),
              "each spatial axis needs a positive kernel size"))
    for (size_t i = 0; i < axes.count; ++i)
      shape[axes.spatial + i] =
          windowCount(c, attrs, i, shape[axes.spatial + i], attrs.kernel[i], attrs.ceilMode);
  return shape;
}

Dims convolved(ShapeContext &c, const ConvAttrs &attrs) {
  Axes axes = checkWindow(c, attrs);
  Dims shape = c.shape(0), weight = c.shape(1);
  if (!c.hasRank(1, shape.size()) || !c.check(attrs.groups > 0, "there must be a group"))
    return {};
  c.same(shape[axes.channel], weight[axes.channel] * attrs.groups,
         "the input's and the weight's channels");
  c.require(equal(apply(ExprOp::Mod, weight[0], attrs.groups), 0),
            "the output channels do not divide into the groups");
  shape[axes.channel] = weight[0];
  for (size_t i = 0; i < axes.count; ++i)
    shape[axes.spatial + i] =
        windowCount(c, attrs, i, shape[axes.spatial + i], weight[axes.spatial + i], false);
  return shape;
}

void conv(ShapeContext &c) {
  const Dims shape = convolved(c, c.attrs<ConvAttrs>());
  if (c.failed())
    return;
  expect(c, 2, {c.shape(1)[0]}, "the bias and the output channels");
  expect(c, 3, shape, "the residual and the result");
  c.result(c.type(0), shape);
}

void separableConv(ShapeContext &c) {
  const auto &attrs = c.attrs<SeparableConvAttrs>();
  checkWindow(c, attrs);
  c.check(attrs.layout == Layout::ChannelsLast, "the layout must be channels-last");
  c.check((c.has(4) || !c.has(5)) && (c.has(6) || (!c.has(3) && !c.has(7))),
          "a bias or a residual lacks its pointwise weight");
  if (!c.hasRank(0, 4) || !c.hasRank(1, 4) || (c.has(6) && !c.hasRank(6, 4)))
    return;
  Dims shape = c.shape(0);
  const Dims weight = c.shape(1);
  const Dim channels = weight[0];
  c.same(weight[3], 1, "a depthwise weight's inputs and one");
  expect(c, 2, {channels}, "the bias and the channels");
  expect(c, 4, {channels, 1, 1, shape[3]}, "the expansion's weight and the channels");
  expect(c, 5, {channels}, "the expansion's bias and the channels");
  if (!c.has(4))
    c.same(shape[3], channels, "the input's and the weight's channels");
  for (size_t i = 0; i < 2; ++i)
    shape[1 + i] = windowCount(c, attrs, i, shape[1 + i], weight[1 + i], false);
  shape[3] = c.has(6) ? c.shape(6)[0] : channels;
  expect(c, 6, {shape[3], 1, 1, channels}, "the projection's weight and the channels");
  expect(c, 7, {shape[3]}, "the projection's bias and the output channels");
  expect(c, 3, shape, "the residual and the result");
  c.result(c.type(0), shape);
}

void convTranspose(ShapeContext &c) {
  const auto &attrs = c.attrs<ConvTransposeAttrs>();
  Axes axes = checkWindow(c, attrs, -INT32_MAX);
  Dims shape = c.shape(0), weight = c.shape(1);
  c.check(attrs.padding == Padding::Explicit, "the padding must be explicit");
  c.check(within(attrs.outputPadding, axes.count, 0), "each spatial axis needs an output padding");
  if (!c.hasRank(1, shape.size()) || !c.check(attrs.groups > 0, "there must be a group"))
    return;
  c.same(shape[axes.channel], weight[0], "the input's and the weight's channels");
  c.require(equal(apply(ExprOp::Mod, weight[0], attrs.groups), 0),
            "the input channels do not divide into the groups");
  shape[axes.channel] = weight[axes.channel] * attrs.groups;
  for (size_t i = 0; i < axes.count; ++i) {
    Dim &size = shape[axes.spatial + i];
    size = (size - 1) * attrs.strides[i] + (weight[axes.spatial + i] - 1) * attrs.dilations[i] + 1 +
           attrs.outputPadding[i] - attrs.pads[i] - attrs.pads[axes.count + i];
  }
  if (c.has(2))
    c.same(c.shape(2), {shape[axes.channel]}, "the bias and the output channels");
  c.result(c.type(0), shape);
}

void pool(ShapeContext &c) { c.result(c.type(0), pooled(c, c.attrs<PoolAttrs>())); }
void argPool(ShapeContext &c) { c.result(DType::I64, pooled(c, c.attrs<PoolAttrs>())); }

} // namespace rules
} // namespace model_mlir
