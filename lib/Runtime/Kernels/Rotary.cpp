#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

Status rotaryEmbedding(const Call &call) {
  const auto &attrs = call.attrs<RotaryEmbeddingAttrs>();
  const Shape &shape = call.output().shape;
  const int64_t width = shape[2] / attrs.heads, rotated = call.input(1).shape[2];
  const Shape strides = broadcastStrides(call.input(1).shape, shape);
  call.pool().forRanges(shape[0] * shape[1], shape[2], [&](int64_t first, int64_t last) {
    for (int64_t token = first; token < last; ++token) {
      const int64_t table = token / shape[1] * strides[0] + token % shape[1] * strides[1];
      const float *cos = call.data(1) + table, *sin = call.data(2) + table;
      for (int64_t head = token * attrs.heads; head < (token + 1) * attrs.heads; ++head) {
        const float *x = call.data(0) + head * width;
        float *y = call.output().as() + head * width;
        if (attrs.interleaved)
          for (int64_t i = 0; i < rotated; ++i)
            y[i] = x[i] * cos[i] + (i % 2 ? x[i - 1] : -x[i + 1]) * sin[i];
        else
          simd::rotateHalves(x, cos, sin, y, rotated / 2);
        std::copy(x + rotated, x + width, y + rotated);
      }
    }
  });
  return {};
}

} // namespace

PLAIN_KERNEL(RotaryEmbedding, rotary_embedding, rotaryEmbedding);

} // namespace model_mlir::kernels
