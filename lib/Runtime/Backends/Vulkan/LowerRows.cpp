// The operators that combine a line of elements: reductions, softmax, the norms and attention.

#include "Lowering.h"
#include "model-mlir/Ops/Rules.h"

#include <cmath>

namespace model_mlir::vulkan {

/// A team is one work group at most, so a long reduction first gives `parts` partial results for
/// each element. The last dispatch is changed to combine them.
static Status reduceParts(Lowering &l, int parts, int64_t count) {
  const auto elements = int(l.call.output().size());
  Dispatch first = l.dispatches.back(), &whole = l.dispatches.back();
  first.values[0] = whole.values[1] =
      l.addTemporary({Storage::Buffer, texelsFor(int64_t(elements) * parts)});
  first.parameters.parts = parts;
  first.parameters.scale = 1;
  first.parameters.items = elements * parts;
  MODEL_TRY(l.share(first, divideUp(count, parts), 1));
  first.parameters.steps = int(count);

  Axes axes;
  axes.add(elements, {parts});
  whole.constants.own = {axes.close()};
  axes.add(parts, {1});
  axes.storeIn(whole);
  MODEL_TRY(l.share(whole, parts, l.onTextures() ? 4 : 1));
  l.dispatches.insert(l.dispatches.end() - 1, std::move(first));
  return {};
}

Status lowerReduce(Lowering &l) {
  const Call &call = l.call;
  const Shape &from = call.input(0).shape;
  Shape kept = call.has(1) ? call.output().shape : from;
  for (int64_t axis : call.attrs<ReduceAttrs>().axes)
    kept[axis] = 1;
  Dispatch &dispatch = l.addByElement("reduce", {0});
  Axes axes;
  for (size_t axis = from.size(); axis-- > 0;)
    axes.add(kept[axis], {product(from, axis + 1)});
  dispatch.constants.own = {axes.close()};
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
  constexpr int64_t kPartLength = 4096;
  const int64_t parts =
      std::min(count / kPartLength, l.tuning.bufferBytes / kTexelBytes * 4 / product(kept));
  return parts >= 4 ? reduceParts(l, int(parts), count)
                    : l.share(dispatch, count, l.onTextures() ? 4 : 1);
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
    along = inner > 1;
    p.sizes[0] = p.sizes[1] = along ? ivec4{inner, size, outer, 1} : ivec4{size, outer, 1, 1};
    dispatch.constants.aligned = p.sizes[0][0] % 4 == 0;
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
  return l.share(dispatch, steps, 3, 32);
}

/// Writes the past keys or values, and after them the new ones, to a further result.
static void appendToPast(Lowering &l, size_t which) {
  const Shape &past = l.call.input(3 + which).shape, &fresh = l.call.input(which).shape;
  l.copyToPart(3 + which, denseStrides(past), which, past, 2, 0);
  l.copyToPart(which, {product(fresh, 1), past[3], fresh[2], 1}, which,
               {past[0], past[1], fresh[1], past[3]}, 2, past[2]);
}

Status lowerAttention(Lowering &l) {
  const Call &call = l.call;
  const auto &attrs = call.attrs<AttentionAttrs>();
  const bool hasPast = call.has(4);
  if (hasPast) {
    appendToPast(l, 1);
    appendToPast(l, 2);
  }
  if (call.output().size() == 0)
    return {};
  const Shape &query = call.input(0).shape;
  const int64_t keyWidth = query[2] / attrs.heads,
                valueWidth = call.output().shape[2] / attrs.heads,
                past = hasPast ? call.input(4).shape[2] : 0, keys = past + call.input(1).shape[1];
  Dispatch &dispatch = l.add("attention", {0, 1, 2, 3});
  Parameters &p = dispatch.parameters;
  if (!l.onTextures()) {
    for (size_t slot = 0; slot < 4; ++slot) {
      const auto heads = int(slot < 2 ? attrs.heads : attrs.kvHeads);
      p.sizes[slot] = {p.sizes[slot][0] / heads, heads, p.sizes[slot][1], p.sizes[slot][2]};
    }
    dispatch.constants.aligned = keyWidth % 4 == 0 && valueWidth % 4 == 0;
  }
  for (size_t which = 1; hasPast && which <= 2; ++which) {
    dispatch.values[1 + which] = l.step.outputs[which];
    p.sizes[1 + which] = sizesOf(call.output(which).shape);
  }
  dispatch.constants.kind = int(call.has(3) && call.input(3).type == DType::Bool) |
                            int(attrs.causal) << 1 |
                            int(call.has(3) && call.input(3).rank() == kSelectingMaskRank) << 2 |
                            int(attrs.zeroMaskedRows == ZeroRows::Nan) << 3;
  dispatch.constants.own = {int(texelsFor(keyWidth)), int(texelsFor(valueWidth)), hasPast};
  p.pastKeys = int(past);
  p.headsPerKey = int(attrs.heads / attrs.kvHeads);
  p.scale = attrs.scale;
  p.emptyWeight = attrs.zeroMaskedRows != ZeroRows::No || keys == 0 ? 0 : NAN;
  setGrid(dispatch, {int(query[1]), int(attrs.heads), int(query[0]), 1});
  return l.share(dispatch, keys, texelsFor(keyWidth) + texelsFor(valueWidth) + 1, 16);
}

} // namespace model_mlir::vulkan
