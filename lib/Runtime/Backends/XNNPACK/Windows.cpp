// Convolutions and pooling. One spatial axis runs as two, with a height of 1.

#include "Backends/XNNPACK/XnnOperator.h"
#include "Kernels/Strided.h"
#include "Kernels/Window.h"

#include <cmath>

namespace model_mlir::kernels {
namespace {

/// XNNPACK takes `same_upper` padding as a flag, with no pads beside it.
template <typename Attrs> uint32_t takeSamePadding(const Attrs &attrs, Window &w) {
  if (attrs.padding == Padding::Explicit)
    return 0;
  w.before = w.after = {};
  return XNN_FLAG_TENSORFLOW_SAME_PADDING;
}

class Conv : public XnnOperator {
  xnn_status create(const Call &call) override {
    const auto &attrs = call.attrs<ConvAttrs>();
    Window w = convWindow(call);
    const uint32_t flags = takeSamePadding(attrs, w);
    const size_t in = call.input(1).shape.back(), out = call.input(1).shape[0];
    // The choice of kernel, and so of packing, depends on all of these.
    xnn_weights_cache_t packed =
        cacheFor(call, {'x', 'C', attrs.groups, volume(w.stride) == 1,
                        w.before == Triple{} && w.after == Triple{}, flags});
    return xnn_create_convolution2d_nhwc_f32(
        w.before[1], w.after[2], w.after[1], w.before[2], w.kernel[1], w.kernel[2], w.stride[1],
        w.stride[2], w.dilation[1], w.dilation[2], attrs.groups, in, out / attrs.groups,
        in * attrs.groups, out, weight, call.data(2), attrs.min, attrs.max, flags, nullptr, packed,
        &handle);
  }

  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const Window w = convWindow(call);
    return xnn_reshape_convolution2d_nhwc_f32(handle, w.batch, w.input[1], w.input[2],
                                              &workspaceBytes, &workspaceAlignment, nullptr,
                                              nullptr, pool);
  }

  xnn_status setup(const Call &call, void *workspace) override {
    return xnn_setup_convolution2d_nhwc_f32(handle, workspace, call.data(0), call.output().as());
  }
};

class ConvTranspose : public XnnOperator {
  xnn_status create(const Call &call) override {
    const Window w = convWindow<ConvTransposeAttrs>(call);
    const int64_t groups = call.attrs<ConvTransposeAttrs>().groups, taps = volume(w.kernel);
    const int64_t in = call.input(1).shape[0] / groups, out = call.input(1).shape.back();
    // XNNPACK packs from [group, out, taps, in].
    Buffer filter;
    if (!filter.reserve(call.input(1).size() * sizeof(float)).ok())
      return xnn_status_out_of_memory;
    copyStrided(call.pool(), weight, {in * taps * out, 1, out, taps * out},
                {DType::F32, {groups, out, taps, in}, filter.data()});
    return xnn_create_deconvolution2d_nhwc_f32(
        w.before[1], w.after[2], w.after[1], w.before[2], w.kernel[1], w.kernel[2], w.stride[1],
        w.stride[2], w.dilation[1], w.dilation[2], groups, in, out, in * groups, out * groups,
        reinterpret_cast<float *>(filter.data()), call.data(2), -INFINITY, INFINITY, 0, nullptr,
        cacheFor(call, {'x', 'T', groups, w.stride[1], w.stride[2], w.dilation[1], w.dilation[2]}),
        &handle);
  }

  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const Window w = convWindow<ConvTransposeAttrs>(call);
    Ints extra = call.attrs<ConvTransposeAttrs>().outputPadding;
    return xnn_reshape_deconvolution2d_nhwc_f32(handle, w.batch, w.input[1], w.input[2],
                                                extra.size() == 2 ? extra[0] : 0, extra.back(),
                                                nullptr, nullptr, pool);
  }

  xnn_status setup(const Call &call, void *) override {
    return xnn_setup_deconvolution2d_nhwc_f32(handle, call.data(0), call.output().as());
  }
};

class Pool : public XnnOperator {
protected:
  /// XNNPACK keeps its pointers into the input for as long as the height and the width stay the
  /// same, so other channels need another operator.
  xnn_status followChannels(const Call &call, int64_t channels) {
    if (std::exchange(lastChannels, channels) == channels && handle)
      return xnn_status_success;
    xnn_delete_operator(std::exchange(handle, nullptr));
    return create(call);
  }

private:
  int64_t lastChannels = 0;
};

class MaxPool : public Pool {
  xnn_status create(const Call &call) override {
    Window w = poolWindow(call);
    const uint32_t flags = takeSamePadding(call.attrs<PoolAttrs>(), w);
    return xnn_create_max_pooling2d_nhwc_f32(w.before[1], w.after[2], w.after[1], w.before[2],
                                             w.kernel[1], w.kernel[2], w.stride[1], w.stride[2], 1,
                                             1, -INFINITY, INFINITY, flags, &handle);
  }

  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const Window w = poolWindow(call);
    if (const xnn_status status = followChannels(call, w.inputChannels))
      return status;
    return xnn_reshape_max_pooling2d_nhwc_f32(handle, w.batch, w.input[1], w.input[2],
                                              w.inputChannels, w.inputChannels, w.inputChannels,
                                              nullptr, nullptr, pool);
  }

  xnn_status setup(const Call &call, void *) override {
    return xnn_setup_max_pooling2d_nhwc_f32(handle, call.data(0), call.output().as());
  }
};

class AvgPool : public Pool {
  xnn_status create(const Call &call) override {
    Window w = poolWindow(call);
    const uint32_t flags = takeSamePadding(call.attrs<PoolAttrs>(), w);
    return xnn_create_average_pooling2d_nhwc_f32(w.before[1], w.after[2], w.after[1], w.before[2],
                                                 w.kernel[1], w.kernel[2], w.stride[1], w.stride[2],
                                                 -INFINITY, INFINITY, flags, &handle);
  }

  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const Window w = poolWindow(call);
    if (const xnn_status status = followChannels(call, w.inputChannels))
      return status;
    return xnn_reshape_average_pooling2d_nhwc_f32(
        handle, w.batch, w.input[1], w.input[2], w.inputChannels, w.inputChannels, w.inputChannels,
        &workspaceBytes, &workspaceAlignment, nullptr, nullptr, pool);
  }

  xnn_status setup(const Call &call, void *workspace) override {
    return xnn_setup_average_pooling2d_nhwc_f32(handle, workspace, call.data(0),
                                                call.output().as());
  }
};

} // namespace

XNNPACK_OPERATOR(Conv, conv, Conv);
XNNPACK_OPERATOR(ConvTranspose, conv_transpose, ConvTranspose);
XNNPACK_OPERATOR(MaxPool, max_pool, MaxPool);
XNNPACK_OPERATOR(AvgPool, avg_pool, AvgPool);

} // namespace model_mlir::kernels
