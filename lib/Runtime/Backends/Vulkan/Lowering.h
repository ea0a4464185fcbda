// Turns an operator whose shapes are known into dispatches.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_LOWERING_H
#define MODEL_MLIR_RUNTIME_VULKAN_LOWERING_H

#include "Dispatch.h"
#include "Region.h"

namespace model_mlir::vulkan {

/// What the choice of tiles and teams depends on.
struct Tuning {
  /// The number of invocations that keeps the device busy.
  int64_t invocations;
  /// The most iterations of all its loops that one invocation may run.
  int64_t iterations;
  /// The size of the largest buffer.
  int64_t bufferBytes;
};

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
  /// Copies `source`, seen with these strides, to the part of a result that starts at `offset`
  /// along `axis` and has the shape `part`.
  void copyToPart(size_t source, const Shape &strides, size_t result, const Shape &part,
                  size_t axis, int64_t offset);
  /// Gives a value that lives between this operator's dispatches.
  int addTemporary(const Extents &extents);
  /// Chooses the team that shares a loop of `steps`, with `inner` iterations inside each. It is
  /// larger than `largestTeam` only if the loop would otherwise be too long for the driver.
  Status share(Dispatch &dispatch, int64_t steps, int64_t inner,
               int largestTeam = kGroupSize) const;

  bool onTextures() const { return isImage(step.storage); }
  std::string_view name() const { return step.def->name; }

  const Step &step;
  /// Only the operands with Role::Host have data.
  const Call &call;
  std::span<const Value> values;
  const Tuning &tuning;
  std::vector<Dispatch> &dispatches;
  /// The number that the first of `temporaries` has as a value.
  int firstTemporary;
  std::vector<Extents> temporaries = {};
};

/// Sets the grid, and the number of items.
void setGrid(Dispatch &dispatch, const ivec4 &grid);
/// The number of texels along each axis.
ivec4 inTexels(ivec4 sizes, int packed);

Status lower(Lowering &lowering);

Status lowerElementwise(Lowering &l);
Status lowerBatchNorm(Lowering &l);
Status lowerRotaryEmbedding(Lowering &l);

Status lowerConcat(Lowering &l);
Status lowerExpand(Lowering &l);
Status lowerGather(Lowering &l);
Status lowerPad(Lowering &l);
Status lowerPermute(Lowering &l);
Status lowerResize(Lowering &l);
Status lowerSameElements(Lowering &l);
Status lowerSlice(Lowering &l);
Status lowerTile(Lowering &l);

Status lowerConv(Lowering &l);
Status lowerLinear(Lowering &l);
Status lowerMatmul(Lowering &l);
Status lowerPool(Lowering &l);

Status lowerAttention(Lowering &l);
Status lowerReduce(Lowering &l);
Status lowerRows(Lowering &l);

} // namespace model_mlir::vulkan

#endif
