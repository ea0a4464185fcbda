// Products of bytes whose results stay in i32. Where a model scales them to floats, the compiler
// makes a quantized layer instead, so these are simple.

#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Kernels/Window.h"

namespace model_mlir::kernels {
namespace {

/// Writes operand `index` less its zero points, which have these strides.
void centre(const Call &call, size_t index, const Shape &strides, int16_t *centred) {
  const uint8_t *bytes = call.data<uint8_t>(index), *zeros = call.data<uint8_t>(index + 2);
  const uint8_t sign = call.input(index).type == DType::I8 ? 0x80 : 0;
  const StridedWalk<1> walk(call.input(index).shape, {strides});
  const int64_t step = walk.steps()[0];
  walk.inParallel(call.pool(), [&](int64_t offset, const auto &from, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
      centred[offset + i] =
          int16_t((bytes[offset + i] ^ sign) - (zeros[from[0] + i * step] ^ sign));
  });
}

Status integerMatmul(const Call &call) {
  const Shape &a = call.input(0).shape, &b = call.input(1).shape, &shape = call.output().shape;
  const int64_t rows = a[a.size() - 2], depth = a.back(), columns = b.back();
  MODEL_ASSIGN(lhs, call.workspace<int16_t>(call.input(0).size() + call.input(1).size()));
  int16_t *rhs = lhs + call.input(0).size();
  centre(call, 0, broadcastStrides(call.input(2).shape, a), lhs);
  centre(call, 1, broadcastStrides(call.input(3).shape, b), rhs);
  const Shape batch = shape.slice(0, shape.size() - 2);
  const StridedWalk<2> walk(batch, {broadcastStrides(a.slice(0, a.size() - 2), batch),
                                    broadcastStrides(b.slice(0, b.size() - 2), batch)});
  call.pool().forEach(product(batch) * rows, [&, lhs = lhs](int64_t row, int64_t) {
    walk.over(row / rows, row / rows + 1, [&](int64_t, const auto &from, int64_t) {
      // Unsigned sums wrap, as ONNX allows.
      uint32_t *sums = call.output().as<uint32_t>() + row * columns;
      std::fill_n(sums, columns, 0);
      for (int64_t k = 0; k < depth; ++k) {
        const int16_t factor = lhs[(from[0] * rows + row % rows) * depth + k],
                      *terms = rhs + (from[1] * depth + k) * columns;
        for (int64_t i = 0; i < columns; ++i)
          sums[i] += uint32_t(factor * terms[i]);
      }
    });
  });
  return {};
}

Status integerConv(const Call &call) {
  const Window w = convWindow<IntegerConvAttrs>(call);
  const int64_t in = call.input(1).shape.back(), pixels = volume(w.output),
                perGroup = w.outputChannels / call.attrs<IntegerConvAttrs>().groups;
  MODEL_ASSIGN(input, call.workspace<int16_t>(call.input(0).size() + call.input(1).size()));
  int16_t *weight = input + call.input(0).size();
  Shape strides = Shape::filled(call.input(0).rank(), 0);
  centre(call, 0, strides, input);
  strides[0] = 1;
  centre(call, 1, strides, weight);
  call.pool().forEach(w.batch * pixels, [&, input = input](int64_t pixel, int64_t) {
    uint32_t *sums = call.output().as<uint32_t>() + pixel * w.outputChannels;
    std::fill_n(sums, w.outputChannels, 0);
    const Triple at = unflatten(pixel % pixels, w.output);
    for (int64_t tap = 0; tap < volume(w.kernel); ++tap) {
      Triple source = unflatten(tap, w.kernel);
      bool isInside = true;
      for (size_t axis = 0; axis < 3; ++axis) {
        source[axis] = w.source(axis, at[axis], source[axis]);
        isInside &= source[axis] >= 0 && source[axis] < w.input[axis];
      }
      for (int64_t out = 0; isInside && out < w.outputChannels; ++out) {
        const int16_t *x = input + out / perGroup * in +
                           (pixel / pixels * volume(w.input) + flatten(source, w.input)) *
                               w.inputChannels,
                      *factors = weight + (out * volume(w.kernel) + tap) * in;
        for (int64_t c = 0; c < in; ++c)
          sums[out] += uint32_t(x[c] * factors[c]);
      }
    }
  });
  return {};
}

} // namespace

PLAIN_KERNEL(IntegerMatmul, integer_matmul, integerMatmul);
PLAIN_KERNEL(IntegerConv, integer_conv, integerConv);

} // namespace model_mlir::kernels
