// The geometry of a convolution or a pooling, always as three spatial axes: depth, height, width.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_WINDOW_H
#define MODEL_MLIR_RUNTIME_KERNELS_WINDOW_H

#include "model-mlir/Ops/ShapeContext.h"
#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::kernels {

using Triple = std::array<int64_t, 3>;

inline int64_t volume(const Triple &sizes) { return sizes[0] * sizes[1] * sizes[2]; }
inline Triple unflatten(int64_t index, const Triple &sizes) {
  return {index / sizes[2] / sizes[1], index / sizes[2] % sizes[1], index % sizes[2]};
}
inline int64_t flatten(const Triple &index, const Triple &sizes) {
  return (index[0] * sizes[1] + index[1]) * sizes[2] + index[2];
}

/// The spatial sizes of a tensor or a weight.
inline Ints spatialOf(const Shape &shape, Layout layout) {
  return shape.span().subspan(layout == Layout::ChannelsLast ? 1 : 2, shape.size() - 2);
}

struct Window {
  /// Before the shapes are known, only what comes from the attributes and the kernel is meaningful.
  template <typename Attrs>
  Window(const Call &call, const Attrs &attrs, Ints kernelSizes)
      : channelsLast(attrs.layout == Layout::ChannelsLast) {
    const Shape &from = call.input(0).shape, &to = call.output().shape;
    batch = from[0];
    inputChannels = channelsLast ? from.back() : from[1];
    outputChannels = channelsLast ? to.back() : to[1];
    for (size_t i = 0, axis = 3 - kernelSizes.size(); i < kernelSizes.size(); ++i, ++axis) {
      input[axis] = spatialOf(from, attrs.layout)[i];
      output[axis] = spatialOf(to, attrs.layout)[i];
      kernel[axis] = kernelSizes[i];
      stride[axis] = attrs.strides[i];
      dilation[axis] = attrs.dilations[i];
      auto [front, back] =
          resolvePads(attrs.padding, attrs.pads, i, input[axis], span(axis), stride[axis]);
      before[axis] = front.value();
      after[axis] = back.value();
    }
  }

  int64_t span(size_t axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }
  /// The input position that a tap of the window at `at` reads, which may lie in the padding.
  int64_t source(size_t axis, int64_t at, int64_t tap) const {
    return at * stride[axis] - before[axis] + tap * dilation[axis];
  }
  /// The taps [first, last) of the window at `at` that read positions in [low, high).
  std::pair<int64_t, int64_t> taps(size_t axis, int64_t at, int64_t low, int64_t high) const {
    auto reaching = [&](int64_t position) {
      int64_t distance = std::max<int64_t>(position - source(axis, at, 0), 0);
      return std::min(kernel[axis],
                      dilation[axis] == 1 ? distance : divideUp(distance, dilation[axis]));
    };
    return {reaching(low), reaching(high)};
  }
  std::pair<int64_t, int64_t> taps(size_t axis, int64_t at) const {
    return taps(axis, at, 0, input[axis]);
  }

  bool channelsLast;
  int64_t batch, inputChannels, outputChannels;
  Triple input = {1, 1, 1}, output = {1, 1, 1}, kernel = {1, 1, 1}, stride = {1, 1, 1},
         dilation = {1, 1, 1};
  Triple before = {}, after = {};
};

/// The window of a convolution, whose second input is its weight.
template <typename Attrs = ConvAttrs> Window convWindow(const Call &call) {
  const auto &attrs = call.attrs<Attrs>();
  return {call, attrs, spatialOf(call.input(1).shape, attrs.layout)};
}

inline Window poolWindow(const Call &call) {
  return {call, call.attrs<PoolAttrs>(), call.attrs<PoolAttrs>().kernel};
}

} // namespace model_mlir::kernels

#endif
