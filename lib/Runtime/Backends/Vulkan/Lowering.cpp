#include "Lowering.h"

#include <cmath>

namespace model_mlir::vulkan {

void Axes::add(int64_t size, std::array<int64_t, 3> strides) {
  if (size == 1)
    return;
  bool continues = count > closed;
  for (size_t i = 0; continues && i < strides.size(); ++i)
    continues = strides[i] == int64_t(axes[count - 1][0]) * axes[count - 1][i + 1];
  if (continues)
    axes[count - 1][0] *= int(size);
  else
    axes[count++] = {int(size), int(strides[0]), int(strides[1]), int(strides[2])};
}

void Axes::storeIn(Dispatch &dispatch) const {
  std::ranges::copy(axes, dispatch.parameters.axes);
  dispatch.constants.rank = count;
}

ivec4 sizesOf(const Shape &shape) {
  const auto [width, height, channels, batch] = fourSizes(shape);
  return {int(width), int(height), int(channels), int(batch)};
}

Shape denseStrides(const Shape &shape) {
  Shape strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(product(shape, axis + 1));
  return strides;
}

int64_t broadcastStride(const Shape &from, size_t back) {
  return back >= from.size() || from[from.size() - 1 - back] == 1
             ? 0
             : product(from, from.size() - back);
}

void setGrid(Dispatch &dispatch, const ivec4 &grid) {
  dispatch.parameters.grid = grid;
  dispatch.parameters.items = grid[0] * grid[1] * grid[2] * grid[3];
}

ivec4 inTexels(ivec4 sizes, int packed) {
  sizes[packed] = int(texelsFor(sizes[packed]));
  return sizes;
}

int clampsOf(float low, float high) {
  return (low == -INFINITY ? 0 : kClampsBelow) | (high == INFINITY ? 0 : kClampsAbove);
}

void Lowering::bind(Dispatch &dispatch, int value) const {
  const size_t slot = dispatch.values.size();
  dispatch.parameters.present |= int(value >= 0) << slot;
  // Every binding needs something of its kind, and the first operand is never left out.
  if (value < 0)
    value = operand(0).needsMemory() || operand(0).resident ? step.inputs[0] : dispatch.values[1];
  dispatch.parameters.sizes[slot] = sizesOf(tensors[value].shape);
  dispatch.values.push_back(value);
}

Dispatch &Lowering::add(std::string_view shader, std::initializer_list<size_t> operands,
                        size_t result) {
  Dispatch &dispatch = schedule.dispatches.emplace_back(Dispatch{shader, {step.outputs[result]}});
  Parameters &p = dispatch.parameters;
  p.extent = p.sizes[0] = sizesOf(call.output(result).shape);
  for (size_t index : operands)
    bind(dispatch, call.has(index) ? step.inputs[index] : -1);
  dispatch.constants.packed = onTextures() ? int(step.storage) : 0;
  setGrid(dispatch, inTexels(p.sizes[0], dispatch.constants.packed));
  return dispatch;
}

Dispatch &Lowering::addByElement(std::string_view shader, std::initializer_list<size_t> operands,
                                 size_t result) {
  Dispatch &dispatch = add(shader, operands, result);
  if (!onTextures()) {
    const auto count = int(call.output(result).size());
    dispatch.parameters.extent = {count, count};
    setGrid(dispatch, {count, 1, 1, 1});
  }
  return dispatch;
}

int Lowering::addTemporary(int64_t texels, int64_t most, int64_t times) {
  if (const Shape &bounds = result().encoding.bounds; !bounds.empty())
    most = std::min(most, times * product(bounds, 0, bounds.size() - 1) * texelsFor(bounds.back()));
  const Extents extents{Storage::Buffer, std::max<int64_t>(texels, 1)};
  const Extents bound{Storage::Buffer, std::max(step.isDynamic ? most : 0, extents.width)};
  schedule.slots.push_back({{extents}, bound, step.epoch, step.epoch, Slot::Scratch});
  return int(schedule.slots.size()) - 1;
}

Status Lowering::checkLoops(int64_t iterations) const {
  // What a shader's loops outside the long one can add.
  constexpr int64_t kOtherIterations = 20000;
  return iterations <= tuning.iterations - kOtherIterations
             ? Status()
             : makeError("it needs ", iterations,
                         " loop iterations in one invocation, but this driver ends a shader's "
                         "loops after ",
                         tuning.iterations);
}

Status Lowering::share(Dispatch &dispatch, int64_t steps, int64_t inner, int largestTeam) const {
  // A member with fewer iterations than this spends its time on the barrier.
  constexpr int64_t kLeastWork = 2;
  int &team = dispatch.constants.team;
  auto iterations = [&] { return divideUp(steps, team) * inner; };
  auto isTooSlow = [&] {
    return team < largestTeam && int64_t(dispatch.parameters.items) * team < tuning.invocations &&
           iterations() >= 2 * kLeastWork;
  };
  while (2 * team <= std::min<int64_t>(kGroupSize, steps) &&
         (isTooSlow() || !checkLoops(iterations()).ok()))
    team *= 2;
  dispatch.parameters.steps = int(steps);
  dispatch.hasSizedTeam = true;
  dispatch.work = Dispatch::kElementWork * std::max<int64_t>(steps * inner, 1);
  return checkLoops(iterations());
}

void Lowering::offer(Dispatch dispatch, bool isChosen) {
  if (!isChosen)
    dispatch.parameters.items = 0;
  if (isChosen || step.isDynamic)
    schedule.dispatches.push_back(std::move(dispatch));
}

Dispatch Lowering::takeLast() {
  Dispatch last = std::move(schedule.dispatches.back());
  schedule.dispatches.pop_back();
  return last;
}

static Status lowerByName(Lowering &lowering) {
  static constexpr std::pair<std::string_view, Status (*)(Lowering &)> kLowerings[] = {
      {"attention", lowerAttention},
      {"avg_pool", lowerPool},
      {"batch_norm", lowerBatchNorm},
      {"cached_attention", lowerAttention},
      {"concat", lowerConcat},
      {"conv", lowerConv},
      {"conv_transpose", lowerConv},
      {"expand", lowerExpand},
      {"gather", lowerGather},
      {"layer_norm", lowerRows},
      {"linear", lowerLinear},
      {"log_softmax", lowerRows},
      {"matmul", lowerMatmul},
      {"max_pool", lowerPool},
      {"pad", lowerPad},
      {"permute", lowerPermute},
      {"quantized_gather", lowerQuantizedGather},
      {"quantized_linear", lowerLinear},
      {"read", lowerSameElements},
      {"relayout", lowerSameElements},
      {"resize", lowerResize},
      {"rms_norm", lowerRows},
      {"rotary_embedding", lowerRotaryEmbedding},
      {"slice", lowerSlice},
      {"softmax", lowerRows},
      {"tile", lowerTile},
      {"update", lowerUpdate},
      {"write", lowerUpdate}};
  for (const auto &[name, function] : kLowerings)
    if (name == lowering.name())
      return function(lowering);
  if (lowering.step.def->has(OpFlags::View))
    return lowering.onTextures() ? lowerSameElements(lowering) : Status();
  return lowering.name().starts_with("reduce_") ? lowerReduce(lowering)
                                                : lowerElementwise(lowering);
}

Status lower(Lowering &l) {
  if (l.step.outputs.empty())
    return lowerByName(l);
  // A mask's reach serves later operators too.
  const bool isEmpty = std::ranges::none_of(l.call.outputs, &Tensor::size) && l.step.reach < 0;
  if (isEmpty || !l.result().needsMemory())
    return {};
  MODEL_TRY(lowerByName(l));
  if (l.result().fusion == Fusion::Prologue && l.hasFewRows(l.call.output().shape))
    l.offer(l.takeLast(), false);
  return {};
}

} // namespace model_mlir::vulkan
