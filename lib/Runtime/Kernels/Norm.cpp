#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

template <bool Centre> Status normalize(const Call &call) {
  const int64_t width = call.output().shape.back();
  call.pool().forRanges(call.output().size() / width, width, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row)
      simd::normalize(call.data(0) + row * width, call.data(1), call.data(2),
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

void logSoftmaxRow(const float *x, float *y, int64_t count) {
  const float peak = *std::max_element(x, x + count);
  double total = 0;
  for (int64_t i = 0; i < count; ++i)
    total += std::exp(x[i] - peak);
  std::transform(x, x + count, y,
                 [&, shift = float(std::log(total))](float value) { return value - peak - shift; });
}

void softmaxRow(const float *x, float *y, int64_t count) { simd::softmax(x, nullptr, 1, y, count); }

template <auto Row> Status alongAxis(const Call &call) {
  AroundAxis around(call.input(0).shape, call.attrs<SoftmaxAttrs>().axis);
  const float *input = call.data(0);
  float *output = call.output().as();
  if (around.inner == 1) {
    call.pool().forRanges(around.outer, 4 * around.size, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        Row(input + row * around.size, output + row * around.size, around.size);
    });
    return {};
  }
  MODEL_ASSIGN(workspace, call.workspace(around.size, call.pool().size()));
  call.pool().forEach(around.lines(), [&](int64_t line, int64_t thread) {
    float *row = workspace + thread * around.size;
    const int64_t start = around.start(line, around.size);
    for (int64_t i = 0; i < around.size; ++i)
      row[i] = input[start + i * around.inner];
    Row(row, row, around.size);
    for (int64_t i = 0; i < around.size; ++i)
      output[start + i * around.inner] = row[i];
  });
  return {};
}

} // namespace

PLAIN_KERNEL(LayerNorm, layer_norm, normalize<true>);
PLAIN_KERNEL(RmsNorm, rms_norm, normalize<false>);
PLAIN_KERNEL(BatchNorm, batch_norm, batchNorm);
PLAIN_KERNEL(Softmax, softmax, alongAxis<softmaxRow>);
PLAIN_KERNEL(LogSoftmax, log_softmax, alongAxis<logSoftmaxRow>);

} // namespace model_mlir::kernels
