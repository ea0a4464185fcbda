// Linears and matrix products.

#include "Tiling.h"

#include <cmath>

namespace model_mlir::vulkan {

constexpr ProductShaders kLinear = {"linear_direct", "linear_tiled", "linear_matrices"},
                         kMatmul = {"matmul_direct", "matmul_tiled", "matmul_matrices"};

static Product describeRows(const Lowering &l, Dispatch &dispatch, int64_t rows, int64_t batches) {
  // Along the packed width, channels and batches are one axis of the image.
  for (ivec4 &sizes : dispatch.parameters.sizes)
    sizes = {sizes[0], sizes[1], sizes[2] * sizes[3], 1};
  dispatch.constants.aligned =
      !l.onTextures() && Lowering::isAligned(l.operand(0)) && Lowering::isAligned(l.result());
  return {l.hasWeight() ? kLinear : kMatmul,
          rows,
          texelsFor(l.call.output().shape.back()),
          batches,
          1,
          texelsFor(l.call.input(0).shape.back()),
          mayUseHalves(l)};
}

/// Gives the dispatch the operands of the norm or the gate that is fused into it.
static void setPrologue(const Lowering &l, Dispatch &dispatch) {
  if (l.operand(0).fusion != Fusion::Prologue)
    return l.bind(dispatch, -1);
  const Step &producer = l.region.steps[l.operand(0).producer];
  l.bind(dispatch, producer.inputs.size() > 1 ? producer.inputs[1] : -1);
  // No binding, not even an unused one, may name the fused value, whose memory may hold another.
  std::ranges::replace(dispatch.values, l.step.inputs[0], producer.inputs[0]);
  if (producer.def->name == "gated") {
    dispatch.constants.kind = kGated;
    dispatch.constants.own[1] = int(producer.attrs->as<GatedAttrs>().activation);
  } else {
    dispatch.constants.kind = kNormalized;
    dispatch.parameters.epsilon = producer.attrs->as<NormAttrs>().epsilon;
  }
}

static Status offerOneRow(Lowering &l, Dispatch dispatch, const Product &product, bool isChosen) {
  dispatch.shader = "linear_row";
  setPrologue(l, dispatch);
  dispatch.parameters.rows = int(product.rows);
  // The team is chosen for one row, so that it is the same at all sizes.
  setGrid(dispatch, {int(product.columns), 1, 1, 1});
  MODEL_TRY(l.share(dispatch, divideUp(product.steps, 2), 2, l.tuning.rowTeam));
  dispatch.hasSizedTeam = false;
  dispatch.parameters.steps = int(product.steps);
  setGrid(dispatch, {int(product.columns), int(product.rows), 1, 1});
  l.offer(dispatch, isChosen);
  return {};
}

template <typename Attrs> static Dispatch beginLinear(Lowering &l) {
  const auto &attrs = l.call.attrs<Attrs>();
  return beginProduct(l, attrs.activation, attrs.min, attrs.max);
}

Status lowerLinear(Lowering &l) {
  const PackedWeight &weight = l.step.usage.weight;
  const Shape &shape = l.call.output().shape;
  const bool isPacked = l.hasWeight();
  Dispatch common =
      weight.isQuantized() ? beginLinear<QuantizedLinearAttrs>(l) : beginLinear<LinearAttrs>(l);
  common.constants.own = {!isPacked &&
                          l.call.attrs<LinearAttrs>().weightLayout == WeightLayout::OutIn};
  Product product = describeRows(l, common, model_mlir::product(shape, 0, shape.size() - 1), 1);
  product.mayUseBytes = weight.isQuantized() && weight.groupSize % 32 == 0 &&
                        l.call.attrs<QuantizedLinearAttrs>().rounding == InputRounding::PerRow;
  const bool hasRowShader = isPacked && !l.onTextures() && l.tuning.fewRows > 0,
             isFew = hasRowShader && l.hasFewRows(shape);
  if (hasRowShader)
    MODEL_TRY(offerOneRow(l, common, product, isFew));
  return offerProduct(l, common, product, isFew);
}

Status lowerMatmul(Lowering &l) {
  auto batchOf = [](const Tensor &tensor) { return tensor.shape.slice(0, tensor.rank() - 2); };
  const Shape batch = batchOf(l.call.output());
  Dispatch common = beginProduct(l, Activation::None, -INFINITY, INFINITY);
  Axes axes;
  for (size_t back = 0; back < batch.size(); ++back)
    axes.add(batch[batch.size() - 1 - back], {broadcastStride(batchOf(l.call.input(0)), back),
                                              broadcastStride(batchOf(l.call.input(1)), back)});
  axes.storeIn(common);
  const Product sizes =
      describeRows(l, common, l.call.output().shape[batch.size()], product(batch));
  return offerProduct(l, common, sizes);
}

Status lowerQuantizedGather(Lowering &l) {
  const PackedWeight &weight = l.step.usage.weight;
  Dispatch &dispatch = l.add("quantized_gather", {1, 0});
  describeWeight(l, dispatch);
  dispatch.constants.aligned = weight.inputs % 4 == 0;
  dispatch.parameters.axisSize = int(weight.outputs);
  dispatch.parameters.sizes[0] = {int(weight.inputs), int(l.call.input(0).size()), 1, 1};
  setGrid(dispatch, inTexels(dispatch.parameters.sizes[0], 0));
  return {};
}

} // namespace model_mlir::vulkan
