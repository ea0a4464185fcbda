// Shape rules of the gathers and scatters.

#include "model-mlir/Ops/ShapeContext.h"

namespace model_mlir::rules {

static Dims joined(ShapeContext &c, std::initializer_list<Dims> parts) {
  Dims result;
  for (const Dims &part : parts)
    for (Dim dim : part)
      if (c.check(result.size() < kMaxRank, "the result's rank would be above 8"))
        result.push_back(dim);
  return result;
}

void gather(ShapeContext &c) {
  Dims input = c.shape(0);
  int64_t axis = c.attrs<GatherAttrs>().axis;
  if (c.isAxis(axis, input.size()))
    c.result(c.type(0),
             joined(c, {input.slice(0, axis), c.shape(1), input.slice(axis + 1, input.size())}));
}

static void checkElementIndices(ShapeContext &c, int64_t axis) {
  Dims input = c.shape(0), indices = c.shape(1);
  if (!c.isAxis(axis, input.size()) || !c.hasRank(1, input.size()))
    return;
  for (size_t i = 0; i < input.size(); ++i)
    if (int64_t(i) != axis)
      c.require(lessEqual(indices[i], input[i]), "the indices are larger than the input");
}

void gatherElements(ShapeContext &c) {
  checkElementIndices(c, c.attrs<GatherElementsAttrs>().axis);
  c.result(c.type(0), c.shape(1));
}

/// The shape of what tuples of indices select.
static Dims selectedShape(ShapeContext &c, int64_t batchDims) {
  Dims input = c.shape(0), indices = c.shape(1);
  if (!c.isAxis(batchDims, std::min(indices.size(), input.size())) ||
      !c.check(indices.back().isKnown(), "the indices' last dimension must be static") ||
      !c.check(uint64_t(indices.back().value()) <= input.size() - batchDims,
               "the index tuples are too long"))
    return {};
  c.same(input.slice(0, batchDims), indices.slice(0, batchDims), "the batch sizes");
  return joined(c, {indices.slice(0, indices.size() - 1),
                    input.slice(batchDims + indices.back().value(), input.size())});
}

void gatherNd(ShapeContext &c) {
  c.result(c.type(0), selectedShape(c, c.attrs<GatherNdAttrs>().batchDims));
}

static void scatter(ShapeContext &c, const Dims &written) {
  c.check(c.type(2) == c.type(0), "the updates must have the input's element type");
  c.same(c.shape(2), written, "the updates and what the indices select");
  c.result(c.type(0), c.shape(0));
}

void scatterElements(ShapeContext &c) {
  checkElementIndices(c, c.attrs<ScatterElementsAttrs>().axis);
  scatter(c, c.shape(1));
}

void scatterNd(ShapeContext &c) { scatter(c, selectedShape(c, 0)); }

} // namespace model_mlir::rules
