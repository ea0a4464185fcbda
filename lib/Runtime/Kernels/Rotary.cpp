#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

Status rotaryEmbedding(const Call &call) {
  const auto &attrs = call.attrs<RotaryEmbeddingAttrs>();
  const Shape &shape = call.output().shape;
  const int64_t width = shape[2] / attrs.heads, rotated = call.input(1).shape[2],
                pitch = inputPitch(call);
  const Shape strides = broadcastStrides(call.input(1).shape, shape);
  call.pool().forRanges(shape[0] * shape[1], shape[2], [&](int64_t first, int64_t last) {
    for (int64_t token = first; token < last; ++token) {
      const int64_t table = token / shape[1] * strides[0] + token % shape[1] * strides[1];
      const float *cos = call.data(1) + table, *sin = call.data(2) + table;
      for (int64_t head = 0; head < attrs.heads; ++head) {
        const float *x = call.data(0) + token * pitch + head * width;
        float *y = call.output().as() + token * shape[2] + head * width;
        (attrs.interleaved ? simd::rotatePairs : simd::rotateHalves)(x, cos, sin, y, rotated / 2);
        std::copy(x + rotated, x + width, y + rotated);
      }
    }
  });
  return {};
}

} // namespace

SHARING_KERNEL(RotaryEmbedding, rotary_embedding, kReadsRows, rotaryEmbedding);

} // namespace model_mlir::kernels
