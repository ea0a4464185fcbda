#include "Lowering.h"
#include "model-mlir/Ops/Rules.h"

#include <cmath>

namespace model_mlir::vulkan {

namespace {

/// Writes the past keys or values, and after them the new ones, to a further result.
void appendToPast(Lowering &l, size_t which, bool isPast) {
  const Shape &past = l.call.input(3 + which).shape, &fresh = l.call.input(which).shape;
  if (isPast)
    l.copyToPart(3 + which, denseStrides(past), which, past, 2, 0);
  else
    l.copyToPart(which, {product(fresh, 1), past[3], fresh[2], 1}, which,
                 {past[0], past[1], fresh[1], past[3]}, 2, past[2]);
}

int maskKind(const Call &call) {
  if (!call.has(3))
    return 0;
  return (call.input(3).type == DType::Bool ? kBooleanMask : 0) |
         (call.input(3).rank() == kSelectingMaskRank ? kSelectingMask : 0);
}

Status findReach(Lowering &l) {
  Dispatch &dispatch =
      l.schedule.dispatches.emplace_back(Dispatch{"attention_reach", {l.step.reach}});
  l.bind(dispatch, l.step.inputs[3]);
  dispatch.constants.kind = maskKind(l.call);
  setGrid(dispatch, {int(l.tensors[l.step.reach].size()), 1, 1, 1});
  return l.share(dispatch, l.call.input(3).shape.back(), 1);
}

class Attention {
public:
  explicit Attention(Lowering &l)
      : l(l), call(l.call), attrs(call.attrs<AttentionAttrs>()), isCached(l.name() != "attention"),
        hasPast(call.has(4)), tokens(call.input(0).shape[1]),
        heads(call.input(0).shape[0] * attrs.heads), keyWidth(call.input(0).shape[2] / attrs.heads),
        valueWidth(call.output().shape[2] / attrs.heads),
        past(hasPast ? call.input(4).shape[2] : 0),
        keys(past + call.input(1).shape[isCached ? 2 : 1]) {}

  Status lower() {
    const int64_t keyTexels = texelsFor(keyWidth), valueTexels = texelsFor(valueWidth);
    const int queries = queriesPerTile();
    const bool isTiled = queries && tokens >= kQueryLanes / 2;
    const int64_t blocks = isTiled ? divideUp(tokens, queries) : tokens,
                  step = isTiled ? kKeysPerTile : kGroupSize;
    // Loops that the driver may not have unrolled count too.
    const int64_t perStep = keyTexels + valueTexels + 64;
    const int64_t perPart = tokens * heads * (valueTexels + 1);
    const int64_t room = l.tuning.hasFewBuffers
                             ? 1
                             : l.tuning.bufferBytes / kTexelBytes / std::max<int64_t>(perPart, 1);
    // A part of fewer keys would not repay joining it.
    constexpr int64_t kLeastKeys = 256;
    int64_t parts = std::min<int64_t>(
        {divideUp(2 * int64_t(l.tuning.groups), std::max<int64_t>(blocks * heads, 1)),
         keys / kLeastKeys, l.tuning.mostParts});
    const int64_t looking = isTiled && attrs.causal ? divideUp(keys * valueTexels, kGroupSize) : 0;
    auto iterations = [&] { return divideUp(divideUp(keys, step), parts) * perStep + looking; };
    for (parts = std::clamp<int64_t>(parts, 1, std::max<int64_t>(room, 1));
         2 * parts <= std::min(room, keys) && !l.checkLoops(iterations()).ok();)
      parts *= 2;
    MODEL_TRY(l.checkLoops(iterations()));

    Dispatch common = describe();
    common.parameters.parts = int(parts);
    if (!l.tuning.hasFewBuffers || l.onTextures()) {
      const int64_t most = 4 * int64_t(l.tuning.groups) * std::max(queries, 1) * (valueTexels + 1);
      common.values.push_back(
          l.addTemporary(parts > 1 ? parts * perPart : 0, most, 2 * int64_t(l.tuning.mostParts)));
      common.alsoWrites = common.values.back();
    }
    auto offer = [&](std::string_view shader, int perGroup, bool isChosen) {
      Dispatch dispatch = common;
      dispatch.shader = shader;
      dispatch.constants.team = kGroupSize;
      dispatch.constants.rows = std::max(perGroup / kQueryLanes, 1);
      dispatch.work =
          divideUp(keys, parts) * (keyWidth + valueWidth) * std::max(perGroup, kQueryLanes);
      setGrid(dispatch, {int(parts), int(blocks), int(attrs.heads), int(call.input(0).shape[0])});
      l.offer(dispatch, isChosen);
    };
    offer("attention_row", 1, !isTiled);
    if (queries)
      offer("attention_tiled", queries, isTiled);
    common.shader = "attention_join";
    common.work *= parts;
    setGrid(common, {int(valueTexels), int(tokens), int(attrs.heads), int(call.input(0).shape[0])});
    if (!l.tuning.hasFewBuffers)
      l.offer(common, parts > 1);
    return {};
  }

private:
  /// The most that the tuning allows and shared memory holds, or 0.
  int queriesPerTile() const {
    const int64_t stride = texelsFor(std::max(keyWidth, valueWidth)) | 1;
    constexpr int64_t kTexelsPerQuery = kGroupSize / kQueryLanes + 3;
    for (int queries = l.tuning.queries; queries >= kQueryLanes; queries /= 2)
      if (((queries + kKeysPerTile + 1) * stride + queries * kTexelsPerQuery) * kTexelBytes <=
          l.tuning.sharedBytes)
        return queries;
    return 0;
  }

  /// What all the shaders are told.
  Dispatch describe() {
    l.add({}, {0, 1, 2, 3});
    Dispatch dispatch = l.takeLast();
    l.bind(dispatch, l.step.reach);
    Parameters &p = dispatch.parameters;
    if (!l.onTextures()) {
      for (size_t slot = 0; slot < (isCached ? 2 : 4); ++slot) {
        const auto count = int(slot < 2 ? attrs.heads : attrs.kvHeads);
        p.sizes[slot] = {p.sizes[slot][0] / count, count, p.sizes[slot][1], p.sizes[slot][2]};
      }
      dispatch.constants.aligned = keyWidth % 4 == 0 && valueWidth % 4 == 0;
    }
    for (size_t which = 1; hasPast && which <= 2; ++which) {
      dispatch.values[1 + which] = l.step.outputs[which];
      p.sizes[1 + which] = sizesOf(call.output(which).shape);
    }
    dispatch.constants.kind = maskKind(call) | (attrs.causal ? kCausal : 0) |
                              (attrs.zeroMaskedRows == ZeroRows::Nan ? kZeroesNan : 0) |
                              (hasPast || isCached ? kHeadsFirst : 0) |
                              (l.step.reach >= 0 ? kHasReach : 0);
    dispatch.constants.own = {int(texelsFor(keyWidth)), int(texelsFor(valueWidth)), call.has(3)};
    p.rows = int(tokens);
    p.steps = int(keys);
    p.pastKeys = int(past);
    p.headsPerKey = int(attrs.heads / attrs.kvHeads);
    p.scale = attrs.scale;
    p.emptyWeight = attrs.zeroMaskedRows != ZeroRows::No || keys == 0 ? 0 : NAN;
    return dispatch;
  }

  Lowering &l;
  const Call &call;
  const AttentionAttrs &attrs;
  const bool isCached, hasPast;
  /// `heads` counts those of all batches.
  const int64_t tokens, heads, keyWidth, valueWidth, past, keys;
};

} // namespace

Status lowerAttention(Lowering &l) {
  if (l.call.has(4))
    for (bool isPast : {true, false})
      for (size_t which : {1, 2})
        appendToPast(l, which, isPast);
  if (l.step.reach >= 0 && &l.region.steps[l.region.values[l.step.reach].producer] == &l.step)
    MODEL_TRY(findReach(l));
  return Attention(l).lower();
}

} // namespace model_mlir::vulkan
