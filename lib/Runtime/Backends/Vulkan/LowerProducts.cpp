// Matrix products, and the operators that slide a window.

#include "Kernels/Window.h"
#include "Lowering.h"

#include <cmath>

namespace model_mlir::vulkan {

static_assert(kDepthwise == int(PackedWeight::Depthwise) && kGeneral == int(PackedWeight::General));

namespace {
struct Epilogue {
  Activation activation = Activation::None;
  float min = -INFINITY, max = INFINITY;
};
} // namespace

/// The bindings of tile.glsl after the result: a weight, an input, a bias and a residual.
static Dispatch &addTiled(Lowering &l, std::string_view shader, const Epilogue &epilogue) {
  Dispatch &dispatch = l.add(shader, {1, 0, 2, 3});
  dispatch.constants.activation = int(epilogue.activation);
  dispatch.parameters.low = epilogue.min;
  dispatch.parameters.high = epilogue.max;
  if (l.step.usage.role(1) == Role::Weight)
    dispatch.parameters.sizes[1] = {int(l.step.usage.weight.extents(Storage::PackedBuffer).width)};
  return dispatch;
}

template <typename Attrs> static Epilogue epilogueOf(const Attrs &attrs) {
  return {attrs.activation, attrs.min, attrs.max};
}

/// A larger tile reads less for each product, but leaves fewer invocations. Gives the number of
/// tiles along the rows and the columns.
static ivec2 chooseTile(const Lowering &l, Dispatch &dispatch, int64_t rows, int64_t columns,
                        int64_t batches, bool mayWiden) {
  Specialization &tile = dispatch.constants;
  tile.rows = rows >= 4 ? 4 : 1;
  tile.columns =
      mayWiden && columns > 1 && rows * columns * batches >= 8 * l.tuning.invocations ? 2 : 1;
  dispatch.parameters.rows = int(rows);
  return {int(divideUp(rows, tile.rows)), int(divideUp(columns, tile.columns))};
}

static Status finishProduct(const Lowering &l, Dispatch &dispatch, int64_t rows, int64_t batches) {
  const int64_t inputs = l.call.input(0).shape.back(), outputs = l.call.output().shape.back();
  // Along the packed width, channels and batches are one axis of the image.
  for (ivec4 &sizes : dispatch.parameters.sizes)
    sizes = {sizes[0], sizes[1], sizes[2] * sizes[3], 1};
  dispatch.constants.aligned = !l.onTextures() && inputs % 4 == 0 && outputs % 4 == 0;
  const auto [rowTiles, columnTiles] =
      chooseTile(l, dispatch, rows, texelsFor(outputs), batches, true);
  setGrid(dispatch, {columnTiles, rowTiles, int(batches), 1});
  return l.share(dispatch, texelsFor(inputs), 1, 32);
}

Status lowerLinear(Lowering &l) {
  const auto &attrs = l.call.attrs<LinearAttrs>();
  const Shape &shape = l.call.output().shape;
  const bool isPacked = l.step.usage.role(1) == Role::Weight;
  Dispatch &dispatch = addTiled(l, isPacked ? "linear" : "matmul", epilogueOf(attrs));
  dispatch.constants.own = {!isPacked && attrs.weightLayout == WeightLayout::OutIn};
  return finishProduct(l, dispatch, product(shape, 0, shape.size() - 1), 1);
}

Status lowerMatmul(Lowering &l) {
  auto batchOf = [](const Tensor &tensor) { return tensor.shape.slice(0, tensor.rank() - 2); };
  const Shape batch = batchOf(l.call.output());
  Dispatch &dispatch = addTiled(l, "matmul", Epilogue());
  Axes axes;
  for (size_t back = 0; back < batch.size(); ++back)
    axes.add(batch[batch.size() - 1 - back], {broadcastStride(batchOf(l.call.input(0)), back),
                                              broadcastStride(batchOf(l.call.input(1)), back)});
  axes.storeIn(dispatch);
  return finishProduct(l, dispatch, l.call.output().shape[batch.size()], product(batch));
}

/// Shows the shader two spatial axes and texels of channels, whatever the storage and the rank.
static void setWindow(const Lowering &l, Dispatch &dispatch, const kernels::Window &window,
                      size_t sourceSlot) {
  auto plane = [](const kernels::Triple &sizes) { return ivec2{int(sizes[2]), int(sizes[1])}; };
  auto image = [&](const kernels::Triple &sizes, int64_t channels) {
    return ivec4{int(sizes[2]), int(sizes[1]), int(channels), int(window.batch)};
  };
  Parameters &p = dispatch.parameters;
  p.sizes[0] = p.sizes[4] = image(window.output, window.outputChannels);
  p.sizes[sourceSlot] = image(window.input, window.inputChannels);
  p.kernel = plane(window.kernel);
  p.stride = plane(window.stride);
  p.dilation = plane(window.dilation);
  p.before = plane(window.before);
  p.after = plane(window.after);
  dispatch.constants.packed = int(Storage::Channels);
  dispatch.constants.oneAxis = l.step.storage == Storage::Height;
}

Status lowerConv(Lowering &l) {
  const Call &call = l.call;
  const bool isTransposed = l.name() == "conv_transpose";
  const kernels::Window window =
      isTransposed ? kernels::convWindow<ConvTransposeAttrs>(call) : kernels::convWindow(call);
  const PackedWeight &weight = l.step.usage.weight;
  const int64_t groups = window.inputChannels / weight.inputs,
                taps = kernels::volume(window.kernel);
  Dispatch &dispatch =
      addTiled(l, "conv", isTransposed ? Epilogue() : epilogueOf(call.attrs<ConvAttrs>()));
  setWindow(l, dispatch, window, 2);
  dispatch.constants.kind = weight.kind;
  dispatch.constants.own = {isTransposed};
  dispatch.parameters.texelsPerGroup = int(texelsFor(weight.outputs / groups));
  const auto [pixelTiles, channelTiles] =
      chooseTile(l, dispatch, window.batch * kernels::volume(window.output),
                 texelsFor(weight.outputs), 1, groups == 1);
  setGrid(dispatch, {pixelTiles, channelTiles, 1, 1});
  // Each tap is an iteration too, and starts the loop over the inputs.
  return l.share(dispatch, texelsFor(weight.inputs), taps > 1 ? 2 * taps : 1, 32);
}

Status lowerPool(Lowering &l) {
  const kernels::Window window = kernels::poolWindow(l.call);
  Dispatch &dispatch = l.add("pool", {0});
  setWindow(l, dispatch, window, 1);
  dispatch.constants.kind = l.name() == "max_pool" ? kMax : kAdd;
  dispatch.constants.own = {l.call.attrs<PoolAttrs>().countPads};
  setGrid(dispatch, inTexels(dispatch.parameters.sizes[0], dispatch.constants.packed));
  return l.share(dispatch, std::min(window.kernel[1], window.input[1]),
                 std::min(window.kernel[2], window.input[2]) + 1);
}

} // namespace model_mlir::vulkan
