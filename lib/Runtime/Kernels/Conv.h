// Convolution algorithms. Their tensors have channels last.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_CONV_H
#define MODEL_MLIR_RUNTIME_KERNELS_CONV_H

#include "Kernels/Product.h"
#include "Kernels/Window.h"

namespace model_mlir::kernels {

struct ConvProblem {
  Window window;
  int64_t groups;
  const float *input;
  const float *packed;
  float *output;
  simd::Epilogue epilogue;
  /// The elements from one pixel to the next. A depthwise convolution's tensors are dense.
  int64_t inputPitch = window.inputChannels, outputPitch = window.outputChannels;
  /// Of each axis of the input, if its pixels are not such rows. Only kDirectConv takes that.
  Shape inputStrides = {};
  const Tail *tail = nullptr;
  /// Set by an algorithm that met a NaN or an infinity, and cannot keep it in its place.
  std::atomic<bool> *spoilt = nullptr;
  const simd::Multiplier *multiplier = &simd::kPlainMultiplier;

  /// So many pixels are written.
  void finish(int64_t first, int64_t pixels, int64_t step = 1) const {
    if (tail && pixels > 0)
      tail->finish({first, pixels, 0, window.outputChannels, step});
  }
};

/// A weight as `[out, taps, in]`, where `in` counts the channels of one group.
struct ConvWeight {
  const float *data;
  int64_t out, taps, in, groups;
  const simd::Multiplier *multiplier = &simd::kPlainMultiplier;
};

/// In floats. They saturate where they would overflow.
struct ConvMemory {
  int64_t workspace, room;
};

struct ConvAlgorithm {
  /// Tells its packed weights from the others'.
  int64_t id;
  /// For a weight that is packed once.
  const simd::Multiplier &(*multiplierFor)(const ConvWeight &, bool relaxed);
  int64_t (*packedFloats)(const ConvWeight &);
  void (*pack)(ThreadPool &, const ConvWeight &, float *packed);
  ConvMemory (*memory)(const ThreadPool &, const ConvProblem &);
  void (*run)(ThreadPool &, const ConvProblem &, float *workspace, const Rooms &rooms);
};

/// A matrix product that reads its rows straight from the input.
extern const ConvAlgorithm kDirectConv;
/// For one input and one output channel in each group.
extern const ConvAlgorithm kDepthwiseConv;
/// Winograd's algorithm, if it is the quicker for this window, whose sizes may be kDynamic.
const ConvAlgorithm *winogradFor(const Window &window, const ConvWeight &weight, bool relaxed);
/// The same along one axis.
const ConvAlgorithm *lineConvFor(const Window &window, const ConvWeight &weight);

/// The floats that the panels of one of a weight's products take.
inline int64_t panelFloats(const simd::Multiplier &multiplier, int64_t depth, int64_t columns) {
  return packedBytes(multiplier, DType::F32, depth, columns) / 4;
}

} // namespace model_mlir::kernels

#endif
