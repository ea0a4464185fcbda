#include "Kernels/Define.h"
#include "Kernels/Rooms.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

template <bool Centre> Status normalize(const Call &call) {
  const int64_t width = call.output().shape.back(), pitch = inputPitch(call);
  call.pool().forRanges(call.output().size() / width, width, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row)
      simd::normalize(call.data(0) + row * pitch, call.data(1), call.data(2),
                      call.output().as() + row * width, width, call.attrs<NormAttrs>().epsilon,
                      Centre);
  });
  return {};
}

Status batchNorm(const Call &call) {
  AroundAxis around(call.input(0).shape, 1);
  call.pool().forRanges(around.outer * around.size, around.inner, [&](int64_t first, int64_t last) {
    for (int64_t plane = first; plane < last; ++plane) {
      const int64_t c = plane % around.size;
      const float scale =
          call.data(1)[c] / std::sqrt(call.data(4)[c] + call.attrs<BatchNormAttrs>().epsilon);
      const float bias = call.data(2)[c], mean = call.data(3)[c];
      const float *x = call.data(0) + plane * around.inner;
      std::transform(x, x + around.inner, call.output().as() + plane * around.inner,
                     [&](float value) { return (value - mean) * scale + bias; });
    }
  });
  return {};
}

/// The greatest term, which is 1, stays out of the sum, so that a probability near 1 keeps its
/// logarithm.
void logSoftmaxRow(double *x, int64_t count) {
  const double *greatest = std::max_element(x, x + count), peak = *greatest;
  double others = 0;
  for (const double *term = x; term < x + count; ++term)
    others += term == greatest ? *term - peak : std::exp(*term - peak);
  std::transform(x, x + count, x,
                 [peak, shift = std::log1p(others)](double value) { return value - peak - shift; });
}

template <bool Logarithm> Status softmax(const Call &call) {
  const Tensor &input = call.input(0), &output = call.output();
  const AroundAxis around(input.shape, call.attrs<SoftmaxAttrs>().axis);
  const bool isVectorised = !Logarithm && input.type == DType::F32;
  if (isVectorised && around.inner == 1) {
    call.pool().forRanges(around.outer, 4 * around.size, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        simd::softmax(input.as() + row * around.size, output.as() + row * around.size, around.size);
    });
    return {};
  }
  MODEL_ASSIGN(rooms, Rooms::reserve<double>(call, around.size));
  call.pool().forEach(around.lines(), [&](int64_t line, int64_t thread) {
    const int64_t start = around.start(line, around.size);
    auto *row = rooms.of<double>(thread);
    if (isVectorised) {
      auto *floats = reinterpret_cast<float *>(row);
      widen(input, start, around.inner, around.size, floats);
      simd::softmax(floats, floats, around.size);
      for (int64_t i = 0; i < around.size; ++i)
        output.as()[start + i * around.inner] = floats[i];
      return;
    }
    widen(input, start, around.inner, around.size, row);
    logSoftmaxRow(row, around.size);
    for (int64_t i = 0; i < around.size; ++i)
      storeElement(output, start + i * around.inner, Logarithm ? row[i] : std::exp(row[i]));
  });
  return {};
}

} // namespace

SHARING_KERNEL(LayerNorm, layer_norm, kReadsRows, normalize<true>);
SHARING_KERNEL(RmsNorm, rms_norm, kReadsRows, normalize<false>);
PLAIN_KERNEL(BatchNorm, batch_norm, batchNorm);
PLAIN_KERNEL(Softmax, softmax, softmax<false>);
PLAIN_KERNEL(LogSoftmax, log_softmax, softmax<true>);

} // namespace model_mlir::kernels
