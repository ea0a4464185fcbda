// Transposes, and packs the right operand of a product in panels.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/Pack.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

int64_t panelWidth() { return kPanel; }

/// Transposes two to four rows into a dense result. The last vectors overlap those before them.
static void interleave(const float *from, int64_t stride, float *to, int64_t rows,
                       int64_t columns) {
  for (int64_t next = 0; next < columns; next += kLanes) {
    const int64_t at = std::min(next, columns - kLanes);
    auto row = [&](int64_t index) HWY_ATTR { return Whole::load(from + index * stride + at); };
    if (rows == 2)
      hn::StoreInterleaved2(row(0), row(1), kTag, to + 2 * at);
    else if (rows == 3)
      hn::StoreInterleaved3(row(0), row(1), row(2), kTag, to + 3 * at);
    else
      hn::StoreInterleaved4(row(0), row(1), row(2), row(3), kTag, to + 4 * at);
  }
}

void transpose(const float *from, int64_t fromStride, float *to, int64_t toStride, int64_t rows,
               int64_t columns) {
  if (rows >= 2 && rows <= 4 && toStride == rows && columns >= kLanes)
    return interleave(from, fromStride, to, rows, columns);
  // In bands of one cache line, so that each line is read and written once.
  constexpr int64_t kBand = 16;
  const int64_t wholeRows = rows / kLanes * kLanes, wholeColumns = columns / 4 * 4;
  for (int64_t top = 0; top < wholeRows; top += kBand) {
    for (int64_t column = 0; column < wholeColumns; column += 4) {
      for (int64_t row = top; row < std::min(top + kBand, wholeRows); row += kLanes) {
        Vec x[4];
        for (int i = 0; i < 4; ++i)
          x[i] = loadFours(kTag, from + (row + i) * fromStride + column, 4 * fromStride);
        turnFours(x);
        for (int i = 0; i < 4; ++i)
          Whole::store(x[i], to + (column + i) * toStride + row);
      }
    }
  }
  for (int64_t row = wholeColumns == columns ? wholeRows : 0; row < rows; ++row)
    for (int64_t column = row < wholeRows ? wholeColumns : 0; column < columns; ++column)
      hwy::CopySameSize(from + row * fromStride + column, to + column * toStride + row);
}

/// Where a column goes in a panel's row. Two vectors of bf16 interleave, so that a shift and a mask
/// widen them.
static int64_t slotOf(DType type, int64_t column) {
  return type != DType::BF16
             ? column
             : column / (2 * kLanes) * 2 * kLanes + column % kLanes * 2 + column / kLanes % 2;
}

template <typename Word>
static void packPanel(const Matrix &matrix, int64_t depth, int64_t first, int64_t count,
                      Word *panel) {
  const Word *from = static_cast<const Word *>(matrix.data) + first * matrix.columnStride;
  if (count < kPanel)
    std::fill_n(panel, depth * kPanel, Word(0));
  if (matrix.columnStride == 1 && count % kLanes == 0 && matrix.type != DType::BF16) {
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t column = 0; column < count; column += kLanes)
        hwy::CopyBytes<kLanes * sizeof(Word)>(from + k * matrix.rowStride + column,
                                              panel + k * kPanel + column);
    return;
  }
  if constexpr (sizeof(Word) == 4)
    if (matrix.rowStride == 1)
      return transpose(from, matrix.columnStride, panel, kPanel, count, depth);
  // In blocks of rows, so that both sides stay in the first cache.
  constexpr int64_t kBlock = 64;
  for (int64_t begin = 0; begin < depth; begin += kBlock) {
    for (int64_t column = 0; column < count; ++column) {
      const Word *source = from + column * matrix.columnStride;
      Word *target = panel + slotOf(matrix.type, column);
      for (int64_t k = begin, end = std::min(depth, begin + kBlock); k < end; ++k)
        target[k * kPanel] = source[k * matrix.rowStride];
    }
  }
}

void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panels) {
  for (int64_t done = 0; done < count; done += kPanel) {
    int64_t width = std::min(kPanel, count - done);
    if (matrix.type == DType::F32)
      packPanel(matrix, depth, first + done, width, static_cast<float *>(panels) + done * depth);
    else
      packPanel(matrix, depth, first + done, width, static_cast<uint16_t *>(panels) + done * depth);
  }
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(panelWidth);
int64_t panelWidth() { return HWY_DYNAMIC_DISPATCH(panelWidth)(); }

HWY_EXPORT(pack);
void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panels) {
  HWY_DYNAMIC_DISPATCH(pack)(matrix, depth, first, count, panels);
}

HWY_EXPORT(transpose);
void transpose(const float *from, int64_t fromStride, float *to, int64_t toStride, int64_t rows,
               int64_t columns) {
  HWY_DYNAMIC_DISPATCH(transpose)(from, fromStride, to, toStride, rows, columns);
}

} // namespace model_mlir::simd
#endif
