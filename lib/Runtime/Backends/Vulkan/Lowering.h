// Turns an operator whose shapes are known into dispatches.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_LOWERING_H
#define MODEL_MLIR_RUNTIME_VULKAN_LOWERING_H

#include "Commands.h"

namespace model_mlir::vulkan {

/// A list of axes, each with a size and up to three strides, from the fastest on.
class Axes {
public:
  /// Leaves out an axis of size 1, and merges one that continues the last. An axis from before
  /// `close` is not merged.
  void add(int64_t size, std::array<int64_t, 3> strides);
  /// Gives the number of axes so far.
  int close() { return closed = count; }
  void storeIn(Dispatch &dispatch) const;

private:
  std::array<ivec4, kMaxRank> axes = {};
  int count = 0, closed = 0;
};

ivec4 sizesOf(const Shape &shape);
Shape denseStrides(const Shape &shape);
/// The stride in `from` of the axis that is `back` before the last, or 0 if it is broadcast.
int64_t broadcastStride(const Shape &from, size_t back);

struct Lowering {
  /// Adds a dispatch that writes a result and reads these operands of the operator. It starts with
  /// one item for each texel of the result.
  Dispatch &add(std::string_view shader, std::initializer_list<size_t> operands, size_t result = 0);
  /// As `add`, for a shader that computes elements one by one: in a buffer, each is an item.
  Dispatch &addByElement(std::string_view shader, std::initializer_list<size_t> operands,
                         size_t result = 0);
  /// Gives a dispatch one more operand, which is a value of the region or -1 for none.
  void bind(Dispatch &dispatch, int value) const;
  /// Copies `source`, seen with these strides, to the part of a result that starts at `offset`
  /// along `axis` and has the shape `part`.
  void copyToPart(size_t source, const Shape &strides, size_t result, const Shape &part,
                  size_t axis, int64_t offset);
  /// Gives a buffer for partial results, which lives between this operator's dispatches. At other
  /// sizes it needs at most `most` texels, and at most `times` those of the result.
  int addTemporary(int64_t texels, int64_t most, int64_t times);
  /// Chooses the team that shares a loop of `steps`, with `inner` iterations inside each. It is
  /// larger than `largestTeam` only if the loop would otherwise be too long for the driver.
  Status share(Dispatch &dispatch, int64_t steps, int64_t inner,
               int largestTeam = kGroupSize) const;
  /// Fails if the driver would end a shader's loops before so many iterations.
  Status checkLoops(int64_t iterations) const;
  /// Adds one of several ways to run the operator. Unless it is the chosen one it stays idle, and
  /// is there only if the sizes can change.
  void offer(Dispatch dispatch, bool isChosen);
  /// Takes back the last dispatch, to offer it in several ways.
  Dispatch takeLast();

  bool onTextures() const { return isImage(step.storage); }
  /// Whether a product has a packed weight. Then only its rows can change between runs.
  bool hasWeight() const { return step.usage.role(1) == Role::Weight; }
  std::string_view name() const { return step.def->name; }
  const Value &operand(size_t index) const { return region.values[step.inputs[index]]; }
  const Value &result() const { return region.values[step.outputs[0]]; }
  /// Its rows are whole texels at all sizes.
  static bool isAligned(const Value &value) {
    return !value.declared.shape.empty() && value.declared.shape.back() % 4 == 0;
  }
  /// Whether linears that read a value with Fusion::Prologue compute it themselves, at this shape.
  bool hasFewRows(const Shape &shape) const {
    return product(shape, 0, shape.size() - 1) <= tuning.fewRows;
  }

  const Step &step;
  /// Only the operands with Role::Host have data.
  const Call &call;
  const Region &region;
  /// For each value so far.
  std::span<const Tensor> tensors;
  const Tuning &tuning;
  Schedule &schedule;
};

/// Sets the grid, and the number of items.
void setGrid(Dispatch &dispatch, const ivec4 &grid);
/// The number of texels along each axis.
ivec4 inTexels(ivec4 sizes, int packed);
/// The bits of Specialization::clamps. An infinite bound needs no clamp.
int clampsOf(float low, float high);

Status lower(Lowering &lowering);

Status lowerElementwise(Lowering &l);
Status lowerBatchNorm(Lowering &l);
Status lowerRotaryEmbedding(Lowering &l);

Status lowerConcat(Lowering &l);
Status lowerExpand(Lowering &l);
Status lowerGather(Lowering &l);
Status lowerPad(Lowering &l);
Status lowerPermute(Lowering &l);
Status lowerQuantizedGather(Lowering &l);
Status lowerResize(Lowering &l);
Status lowerSameElements(Lowering &l);
Status lowerSlice(Lowering &l);
Status lowerTile(Lowering &l);
Status lowerUpdate(Lowering &l);

Status lowerConv(Lowering &l);
Status lowerLinear(Lowering &l);
Status lowerMatmul(Lowering &l);
Status lowerPool(Lowering &l);

Status lowerAttention(Lowering &l);
Status lowerReduce(Lowering &l);
Status lowerRows(Lowering &l);

} // namespace model_mlir::vulkan

#endif
