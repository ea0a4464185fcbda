// The operators that combine a line of elements: reductions, softmax and the norms.

#include "Lowering.h"

#include <cmath>

namespace model_mlir::vulkan {

/// A team is one work group at most, so a long reduction first gives `parts` partial results for
/// each element.
static Status offerInParts(Lowering &l, Dispatch first, int parts, int64_t count, bool isChosen) {
  const auto elements = int(l.call.output().size());
  Dispatch second = first;
  first.values[0] = second.values[1] = l.addTemporary(texelsFor(int64_t(elements) * parts),
                                                      l.tuning.invocations, l.tuning.invocations);
  first.parameters.parts = parts;
  first.parameters.scale = 1;
  first.parameters.items = elements * parts;
  Status status = l.share(first, divideUp(count, parts), 1);
  MODEL_TRY(isChosen ? std::move(status) : Status());
  first.parameters.steps = int(count);

  Axes axes;
  axes.add(elements, {parts});
  second.constants.sized = axes.close();
  axes.add(parts, {1});
  axes.storeIn(second);
  MODEL_TRY(l.share(second, parts, l.onTextures() ? 4 : 1));
  l.offer(first, isChosen);
  l.offer(second, isChosen);
  return {};
}

Status lowerReduce(Lowering &l) {
  const Call &call = l.call;
  const Shape &from = call.input(0).shape;
  Shape kept = call.has(1) ? call.output().shape : from;
  for (int64_t axis : call.attrs<ReduceAttrs>().axes)
    kept[axis] = 1;
  l.addByElement("reduce", {0});
  Dispatch dispatch = l.takeLast();
  Axes axes;
  for (size_t axis = from.size(); axis-- > 0;)
    axes.add(kept[axis], {product(from, axis + 1)});
  dispatch.constants.sized = axes.close();
  for (size_t axis = from.size(); axis-- > 0;)
    if (kept[axis] != from[axis])
      axes.add(from[axis], {product(from, axis + 1)});
  axes.storeIn(dispatch);

  const int64_t count = product(from) / product(kept);
  dispatch.constants.kind = l.name() == "reduce_max"    ? kMax
                            : l.name() == "reduce_min"  ? kMin
                            : l.name() == "reduce_prod" ? kMul
                                                        : kAdd;
  dispatch.parameters.scale = l.name() != "reduce_mean" ? 1 : count ? 1 / float(count) : NAN;
  dispatch.parameters.parts = 1;
  const int kind = dispatch.constants.kind;
  dispatch.parameters.fill = kind == kMax   ? -INFINITY
                             : kind == kMin ? INFINITY
                             : kind == kMul ? 1
                                            : 0;
  constexpr int64_t kPartLength = 4096;
  const int64_t parts =
      std::min(count / kPartLength, l.tuning.bufferBytes / kTexelBytes * 4 / product(kept));
  const bool isLong = parts >= 4;
  if (isLong || l.step.isDynamic)
    MODEL_TRY(offerInParts(l, dispatch, isLong ? int(parts) : 1, count, isLong));
  MODEL_TRY(l.share(dispatch, isLong ? 1 : count, l.onTextures() ? 4 : 1));
  l.offer(dispatch, !isLong);
  return {};
}

Status lowerRows(Lowering &l) {
  const Shape &shape = l.call.output().shape;
  const bool isNorm = l.name().ends_with("norm");
  const size_t axis = isNorm ? shape.size() - 1 : l.call.attrs<SoftmaxAttrs>().axis;
  Dispatch &dispatch = l.add("rows", {0, 1, 2});
  Parameters &p = dispatch.parameters;
  auto along = int(shape.size() - 1 - axis);
  if (!l.onTextures()) {
    const auto inner = int(product(shape, axis + 1)), size = int(shape[axis]),
               outer = int(product(shape, 0, axis));
    const Shape after = l.result().declared.shape.slice(axis + 1, shape.size());
    along = std::ranges::any_of(after, [](int64_t stated) { return stated != 1; });
    p.sizes[0] = p.sizes[1] = along ? ivec4{inner, size, outer, 1} : ivec4{size, outer, 1, 1};
    dispatch.constants.aligned = Lowering::isAligned(l.result());
  }
  dispatch.constants.kind = l.name() == "softmax"      ? kSoftmax
                            : l.name() == "layer_norm" ? kLayerNorm
                            : isNorm                   ? kRmsNorm
                                                       : kLogSoftmax;
  dispatch.constants.own = {along};
  p.epsilon = isNorm ? l.call.attrs<NormAttrs>().epsilon : 0;
  ivec4 grid = inTexels(p.sizes[0], dispatch.constants.packed);
  const int steps = std::exchange(grid[along], 1);
  setGrid(dispatch, grid);
  return l.share(dispatch, steps, 3);
}

} // namespace model_mlir::vulkan
