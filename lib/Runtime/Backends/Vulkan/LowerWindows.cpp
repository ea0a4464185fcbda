// The operators that slide a window.

#include "Kernels/Window.h"
#include "Tiling.h"

#include <cmath>

namespace model_mlir::vulkan {

static_assert(kDepthwise == int(PackedWeight::Depthwise) && kGeneral == int(PackedWeight::General));

/// Shows the shader two spatial axes and texels of channels, whatever the storage and the rank.
static void setWindow(const Lowering &l, Dispatch &dispatch, const kernels::Window &window,
                      size_t sourceSlot) {
  auto plane = [](const kernels::Triple &sizes) { return ivec2{int(sizes[2]), int(sizes[1])}; };
  auto image = [&](const kernels::Triple &sizes, int64_t channels) {
    return ivec4{int(sizes[2]), int(sizes[1]), int(channels), int(window.batch)};
  };
  Parameters &p = dispatch.parameters;
  p.sizes[0] = p.sizes[3] = image(window.output, window.outputChannels);
  p.sizes[sourceSlot] = image(window.input, window.inputChannels);
  p.kernel = plane(window.kernel);
  p.stride = plane(window.stride);
  p.dilation = plane(window.dilation);
  p.before = plane(window.before);
  p.after = plane(window.after);
  dispatch.constants.packed = int(Storage::Channels);
  dispatch.constants.oneAxis = l.step.storage == Storage::Height;
}

static Status lowerDepthwise(Lowering &l, Dispatch dispatch, int64_t pixels, int64_t taps) {
  Parameters &p = dispatch.parameters;
  dispatch.shader = "conv_depthwise";
  dispatch.constants.rows = l.tuning.depthwisePixels;
  dispatch.constants.own = {dispatch.constants.own[0], p.kernel[0], p.kernel[1]};
  dispatch.work *= taps * l.tuning.depthwisePixels;
  p.rows = int(pixels);
  setGrid(dispatch, {int(divideUp(pixels, l.tuning.depthwisePixels)), p.columns, 1, 1});
  l.offer(dispatch, true);
  return l.checkLoops(2 * taps);
}

Status lowerConv(Lowering &l) {
  const Call &call = l.call;
  const bool isTransposed = l.name() == "conv_transpose";
  const kernels::Window window =
      isTransposed ? kernels::convWindow<ConvTransposeAttrs>(call) : kernels::convWindow(call);
  const PackedWeight &weight = l.step.usage.weight;
  const int64_t groups = window.inputChannels / weight.inputs,
                taps = kernels::volume(window.kernel),
                pixels = window.batch * kernels::volume(window.output);
  const ConvAttrs *fused = isTransposed ? nullptr : &call.attrs<ConvAttrs>();
  Dispatch common = fused ? beginProduct(l, fused->activation, fused->min, fused->max)
                          : beginProduct(l, Activation::None, -INFINITY, INFINITY);
  setWindow(l, common, window, 2);
  common.constants.kind = weight.kind;
  common.constants.own = {isTransposed};
  if (weight.kind == PackedWeight::Depthwise)
    return lowerDepthwise(l, common, pixels, taps);
  return offerProduct(l, common,
                      {{"conv_direct", "conv_tiled", "conv_matrices"},
                       pixels,
                       texelsFor(weight.outputs / groups),
                       groups,
                       taps,
                       texelsFor(weight.inputs),
                       mayUseHalves(l)});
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
