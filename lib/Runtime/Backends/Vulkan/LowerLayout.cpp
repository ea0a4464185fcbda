// The operators that rearrange, select or resample elements.

#include "Lowering.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Ops/ShapeContext.h"

#include <bit>

namespace model_mlir::vulkan {

static_assert(kFill == int(PadMode::Constant) && kWrap == int(PadMode::Wrap));

static Dispatch &addCopy(Lowering &l, int kind, size_t source = 0, size_t result = 0) {
  Dispatch &dispatch = l.addByElement("copy", {source}, result);
  const Storage from = l.operand(source).encoding.storage;
  dispatch.constants.kind = kind;
  dispatch.constants.own = {isImage(from) ? int(from) : 0};
  return dispatch;
}

static void setStrides(Dispatch &dispatch, const Shape &shape, const Shape &strides) {
  Axes axes;
  for (size_t axis = shape.size(); axis-- > 0;)
    axes.add(shape[axis], {strides[axis]});
  axes.storeIn(dispatch);
}

static Status copyStrided(Lowering &l, const Shape &strides, int64_t base = 0) {
  Dispatch &dispatch = addCopy(l, kInside);
  setStrides(dispatch, l.call.output().shape, strides);
  dispatch.parameters.base = int(base);
  return {};
}

void Lowering::copyToPart(size_t source, const Shape &strides, size_t result, const Shape &part,
                          size_t axis, int64_t offset) {
  const Shape &whole = call.output(result).shape;
  Dispatch &dispatch = addCopy(*this, kInside, source, result);
  if (product(part) == 0)
    return offer(takeLast(), false);
  setStrides(dispatch, part, strides);
  Parameters &p = dispatch.parameters;
  if (onTextures()) {
    const int packed = dispatch.constants.packed;
    p.origin[whole.size() - 1 - axis] = int(offset);
    ivec4 touched = p.extent = sizesOf(part);
    touched[packed] += p.origin[packed] % 4;
    setGrid(dispatch, inTexels(touched, packed));
  } else {
    p.origin = {int(offset * product(whole, axis + 1))};
    p.extent = {int(product(part, axis)), int(product(whole, axis))};
    setGrid(dispatch, {int(product(part)), 1, 1, 1});
  }
}

Status lowerSameElements(Lowering &l) {
  return copyStrided(l, denseStrides(l.call.output().shape));
}

static Shape permutedStrides(const Lowering &l, const Step &permute) {
  Shape dense = denseStrides(l.tensors[permute.inputs[0]].shape), strides;
  for (int64_t axis : permute.attrs->as<PermuteAttrs>().perm)
    strides.push_back(dense[axis]);
  return strides;
}

Status lowerPermute(Lowering &l) { return copyStrided(l, permutedStrides(l, l.step)); }

Status lowerUpdate(Lowering &l) {
  const Shape &shape = l.call.inputs.back()->shape;
  if (product(shape) == 0)
    return {};
  // A permutation may be fused into it, and into that a reshape and a rotary embedding.
  Shape strides = denseStrides(shape);
  const Step *rotary = nullptr;
  int source = l.step.inputs.back();
  while (l.region.values[source].fusion == Fusion::Update) {
    const Step &producer = l.region.steps[l.region.values[source].producer];
    if (producer.def->name == "permute")
      strides = permutedStrides(l, producer);
    else if (!producer.def->has(OpFlags::View))
      rotary = &producer;
    source = producer.inputs[0];
  }
  const bool isWhole = l.step.places < 0;
  Dispatch &dispatch = l.schedule.dispatches.emplace_back(Dispatch{"update", {l.step.inputs[0]}});
  for (int value : {source, isWhole ? source : l.step.places, l.step.replaced,
                    rotary ? rotary->inputs[1] : source, rotary ? rotary->inputs[2] : source})
    l.bind(dispatch, value);
  dispatch.alsoWrites = l.step.replaced;
  dispatch.isUndoable = true;
  if (rotary) {
    const auto &attrs = rotary->attrs->as<RotaryEmbeddingAttrs>();
    dispatch.constants.kind = attrs.interleaved ? kTurnsPairs : kTurnsHalves;
    dispatch.parameters.headWidth = int(l.tensors[source].shape[2] / attrs.heads);
  }
  setStrides(dispatch, shape, strides);
  setGrid(dispatch, {int(product(shape)), 1, 1, 1});
  Parameters &p = dispatch.parameters;
  const size_t axis = isWhole ? 0 : size_t(l.call.attrs<PutAttrs>().axis);
  p.present = int(!isWhole) << 2;
  p.innerElements = int(product(shape, isWhole ? 0 : axis + 1));
  p.indexCount = isWhole ? 1 : int(shape[axis]);
  p.axisSize = isWhole ? 1 : int(l.call.input(0).shape[axis]);
  return {};
}

Status lowerExpand(Lowering &l) {
  Shape strides;
  for (size_t back = l.call.output().rank(); back-- > 0;)
    strides.push_back(broadcastStride(l.call.input(0).shape, back));
  return copyStrided(l, strides);
}

Status lowerSlice(Lowering &l) {
  const Call &call = l.call;
  const Ints axes = call.attrs<SliceAttrs>().axes;
  Shape strides = denseStrides(call.input(0).shape);
  int64_t base = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t step = call.data<int64_t>(3)[i];
    auto [first, count] = resolveSlice(call.input(0).shape[axes[i]], call.data<int64_t>(1)[i],
                                       call.data<int64_t>(2)[i], step);
    base += first.value() * strides[axes[i]];
    strides[axes[i]] *= count.is(1) ? 1 : step;
  }
  return copyStrided(l, strides, base);
}

Status lowerConcat(Lowering &l) {
  const auto axis = size_t(l.call.attrs<ConcatAttrs>().axis);
  int64_t offset = 0;
  for (size_t i = 0; i < l.call.inputs.size(); ++i) {
    const Shape &part = l.call.input(i).shape;
    l.copyToPart(i, denseStrides(part), 0, part, axis, std::exchange(offset, offset + part[axis]));
  }
  return {};
}

/// A copy that extends `counts` elements of each axis, after `before` new ones.
static Dispatch &copyExtended(Lowering &l, int kind, const Shape &before, const Shape &counts) {
  const Shape &shape = l.call.output().shape, strides = denseStrides(l.call.input(0).shape);
  Dispatch &dispatch = addCopy(l, kind);
  for (size_t axis = shape.size(); axis-- > 0;)
    dispatch.parameters.axes[dispatch.constants.rank++] = {int(shape[axis]), int(strides[axis]),
                                                           int(before[axis]), int(counts[axis])};
  return dispatch;
}

Status lowerTile(Lowering &l) {
  copyExtended(l, kWrap, Shape::filled(l.call.output().rank(), 0), l.call.input(0).shape);
  return {};
}

Status lowerPad(Lowering &l) {
  const Call &call = l.call;
  const auto &attrs = call.attrs<PadAttrs>();
  const Shape &from = call.input(0).shape;
  Shape before = Shape::filled(from.size(), 0), counts = from;
  int64_t base = 0;
  for (size_t i = 0; i < attrs.axes.size(); ++i) {
    const int64_t axis = attrs.axes[i], front = call.data<int64_t>(1)[i],
                  back = call.data<int64_t>(1)[attrs.axes.size() + i];
    // Negative pads crop first.
    auto cropped = [&](int64_t pad) { return -std::clamp<int64_t>(pad, -from[axis], 0); };
    counts[axis] = std::max<int64_t>(from[axis] - cropped(front) - cropped(back), 0);
    if (counts[axis] == 0 && attrs.mode != PadMode::Constant)
      return makeError("an empty axis can only be padded with a constant");
    before[axis] = counts[axis] ? std::max<int64_t>(front, 0) : 0;
    base += cropped(front) * product(from, axis + 1);
  }
  Parameters &p = copyExtended(l, int(attrs.mode), before, counts).parameters;
  p.base = int(base);
  p.fill = call.has(2) ? loadElement<float>(call.input(2), 0) : 0;
  return {};
}

Status lowerGather(Lowering &l) {
  const Shape &from = l.call.input(0).shape;
  const int64_t axis = l.call.attrs<GatherAttrs>().axis;
  Parameters &p = l.addByElement("gather", {0, 1}).parameters;
  p.axisSize = int(from[axis]);
  p.innerElements = int(product(from, axis + 1));
  p.indexCount = int(l.call.input(1).size());
  return {};
}

/// Where in an axis of size `from` the element `index` of `to` lies.
static float sourceOf(Coordinates coordinates, int64_t index, int64_t from, int64_t to,
                      float scale) {
  const auto x = float(index);
  switch (coordinates) {
  case Coordinates::Asymmetric: return x / scale;
  case Coordinates::TfHalfPixelForNn: return (x + 0.5F) / scale;
  case Coordinates::AlignCorners: return to == 1 ? 0 : x * float(from - 1) / float(to - 1);
  case Coordinates::HalfPixelSymmetric:
    return float(from) / 2 * (1 - float(to) / (scale * float(from))) + (x + 0.5F) / scale - 0.5F;
  default:
    return to == 1 && coordinates == Coordinates::PytorchHalfPixel ? 0 : (x + 0.5F) / scale - 0.5F;
  }
}

static ivec4 sampleAt(const ResizeAttrs &attrs, float x, int64_t size) {
  auto inside = [&](float position) {
    return int(std::clamp<int64_t>(convert<int64_t>(position), 0, size - 1));
  };
  x = std::max(x, 0.0F);
  if (attrs.mode == Interpolation::Linear)
    return {inside(std::floor(x)), inside(std::floor(x) + 1),
            std::bit_cast<int>(x - std::floor(x))};
  return {inside(attrs.rounding == Rounding::Floor             ? std::floor(x)
                 : attrs.rounding == Rounding::Ceil            ? std::ceil(x)
                 : attrs.rounding == Rounding::RoundPreferCeil ? std::floor(x + 0.5F)
                                                               : std::ceil(x - 0.5F))};
}

Status lowerResize(Lowering &l) {
  const Call &call = l.call;
  const auto &attrs = call.attrs<ResizeAttrs>();
  const Shape &from = call.input(0).shape, &to = call.output().shape;
  if (product(from) == 0)
    return makeError("an empty tensor cannot be resized to ", to.span());
  Dispatch &dispatch = l.addByElement("resize", {0});
  Parameters &p = dispatch.parameters;
  for (size_t axis = from.size(); axis-- > 0;)
    p.axes[dispatch.constants.rank++] = {int(to[axis]), int(product(from, axis + 1)), -1};
  Shape sizes;
  for (int64_t axis : attrs.axes)
    sizes.push_back(from[axis]);
  p.steps = 1;
  // The shader binds a table even if no axis changes.
  dispatch.table.emplace_back();
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int64_t size = to[attrs.axes[i]];
    const float scale =
        call.has(2) ? call.data(2)[i]
        : attrs.aspect == Aspect::Stretch
            ? float(size) / float(sizes[i])
            : float(aspectScale(attrs.aspect, sizes.span(), {call.data<int64_t>(1), sizes.size()}));
    if (size == sizes[i] && scale == 1)
      continue;
    ivec4 &axis = p.axes[from.size() - 1 - attrs.axes[i]];
    axis[2] = int(dispatch.table.size());
    if (attrs.mode == Interpolation::Linear)
      axis[3] = std::exchange(p.steps, 2 * p.steps);
    for (int64_t index = 0; index < size; ++index)
      dispatch.table.push_back(
          sampleAt(attrs, sourceOf(attrs.coordinates, index, sizes[i], size, scale), sizes[i]));
  }
  return {};
}

} // namespace model_mlir::vulkan
