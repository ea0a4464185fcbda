#include "Kernels/Strided.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {

Shape stridesOf(const Shape &shape) {
  Shape strides = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides[axis] = product(shape, axis + 1);
  return strides;
}

static Shape broadcast(const Shape &own, const Shape &from, const Shape &to) {
  Shape strides = Shape::filled(to.size(), 0);
  for (size_t axis = 0; axis < from.size(); ++axis)
    strides[to.size() - from.size() + axis] = from[axis] == 1 ? 0 : own[axis];
  return strides;
}

Shape broadcastStrides(const Shape &from, const Shape &to) {
  return broadcast(stridesOf(from), from, to);
}

static const Shape *givenStrides(const Call &call, size_t port) {
  return call.strides.empty() || call.strides[port]->empty() ? nullptr : call.strides[port];
}

Shape inputStrides(const Call &call, size_t input) {
  const Shape *given = givenStrides(call, input);
  return given ? *given : stridesOf(call.input(input).shape);
}

Shape broadcastStrides(const Call &call, size_t input) {
  return broadcast(inputStrides(call, input), call.input(input).shape, call.output().shape);
}

static int64_t pitchOf(const Tensor &tensor, const Shape *given) {
  return given && tensor.rank() > 1 && tensor.size() ? (*given)[tensor.rank() - 2]
         : tensor.rank()                             ? tensor.shape.back()
                                                     : 1;
}

int64_t inputPitch(const Call &call, size_t input) {
  return pitchOf(call.input(input), givenStrides(call, input));
}

int64_t outputPitch(const Call &call) {
  return pitchOf(call.output(), givenStrides(call, call.inputs.size()));
}

constexpr int64_t kTile = 16;

/// Its sizes are values of its own, which no store of bytes could change.
template <typename Word>
static void copyBand(const Word *from, int64_t columnStride, Word *to, int64_t rowStride,
                     int64_t rows, int64_t columns) {
  if constexpr (sizeof(Word) == 4)
    return simd::transpose(reinterpret_cast<const float *>(from), columnStride,
                           reinterpret_cast<float *>(to), rowStride, columns, rows);
  for (int64_t left = 0; left < columns; left += kTile)
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = left, right = std::min(columns, left + kTile); column < right; ++column)
        to[row * rowStride + column] = from[row + column * columnStride];
}

/// Copies in square tiles between two axes: the source's dense one and the target's last.
template <typename Word>
static void transposeTiled(ThreadPool &pool, const Word *source, const Shape &strides,
                           const Tensor &target, size_t denseAxis) {
  Shape targetStrides = stridesOf(target.shape), outer = target.shape;
  const int64_t rows = outer[denseAxis], columns = outer.back(),
                rowStride = targetStrides[denseAxis], columnStride = strides.back();
  outer[denseAxis] = outer.back() = 1;
  // A few columns, as an image's colours are, go down long bands.
  const int64_t band = columns <= 4 ? 32 * kTile : kTile, bands = divideUp(rows, band);
  StridedWalk<2> walk(outer, {strides, targetStrides});
  pool.forRanges(
      product(outer) * bands, std::min(band, rows) * columns, [&](int64_t first, int64_t last) {
        walk.over(first / bands, divideUp(last, bands),
                  [&](int64_t at, auto offsets, int64_t count) {
                    for (int64_t task = at * bands; count-- > 0; task += bands) {
                      const int64_t end = std::min(rows, (last - task) * band);
                      for (int64_t top = std::max<int64_t>(first - task, 0) * band; top < end;
                           top += band)
                        copyBand(source + offsets[0] + top, columnStride,
                                 target.as<Word>() + offsets[1] + top * rowStride, rowStride,
                                 std::min(rows - top, band), columns);
                      offsets = {offsets[0] + walk.steps()[0], offsets[1] + walk.steps()[1]};
                    }
                  });
      });
}

void copyStrided(ThreadPool &pool, const void *source, const Shape &strides, const Tensor &target) {
  StridedWalk<1> walk(target.shape, {strides});
  const int64_t step = walk.steps()[0];
  withWidth(target.type, [&]<typename Word>(Word) {
    const auto *from = static_cast<const Word *>(source);
    for (size_t axis = 0; axis + 1 < strides.size() && step > 1; ++axis)
      if (strides[axis] == 1 && target.shape[axis] >= 8 && target.shape.back() > 1)
        return transposeTiled(pool, from, strides, target, axis);
    walk.inParallel(pool, [&](int64_t offset, const auto &offsets, int64_t count) {
      Word *to = target.as<Word>() + offset;
      if (step == 1)
        std::copy_n(from + offsets[0], count, to);
      else
        for (int64_t i = 0; i < count; ++i)
          to[i] = from[offsets[0] + i * step];
    });
  });
}

} // namespace model_mlir::kernels
