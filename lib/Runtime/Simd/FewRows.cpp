// Products of a few vectors with a matrix that is not packed, which they read once.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/FewRows.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

/// How far ahead a matrix is fetched, in rows.
constexpr int64_t kAhead = 16;

/// Adds a vector's groups of four.
template <typename D> static HWY_INLINE auto sumFours(D, hn::Vec<D> value) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return value;
  } else {
    const hn::Half<D> half;
    return sumFours(half, hn::Add(hn::LowerHalf(half, value), hn::UpperHalf(half, value)));
  }
}

template <int Count, typename Element>
static void dot(const FewVectors &x, const Element *matrix, int64_t stride, int64_t rows,
                int64_t width, float *y, int64_t yStride) {
  for (int64_t first = 0; first < rows; first += 4) {
    const Element *row[4];
    Vec sums[Count][4];
    for (int r = 0; r < 4; ++r) {
      row[r] = matrix + std::min(first + r, rows - 1) * stride;
      for (int v = 0; v < Count; ++v)
        sums[v][r] = splat(0);
    }
    forVectors(width, [&](int64_t i, auto lanes) HWY_ATTR {
      for (int r = 0; r < 4; ++r) {
        __builtin_prefetch(row[r] + kAhead * stride + i);
        const Vec terms = lanes.load(row[r] + i);
        for (int v = 0; v < Count; ++v)
          sums[v][r] = mulAdd(lanes.load(x.data + v * x.stride + i), terms, sums[v][r]);
      }
    });
    HWY_UNROLL(4)
    for (int v = 0; v < Count; ++v) {
      Vec(&parts)[4] = sums[v];
      turnFours(parts);
      const auto four =
          sumFours(kTag, hn::Add(hn::Add(parts[0], parts[1]), hn::Add(parts[2], parts[3])));
      if (const hn::DFromV<decltype(four)> d; HWY_LIKELY(first + 4 <= rows))
        hn::StoreU(four, d, y + v * yStride + first);
      else
        hn::StoreN(four, d, y + v * yStride + first, rows - first);
    }
  }
}

template <int Count, typename Element>
static void weigh(const FewVectors &weights, const Element *matrix, int64_t stride, int64_t rows,
                  int64_t width, float *y, int64_t yStride) {
  auto columns = [&]<int Wide>(int64_t first, auto lanes) HWY_ATTR {
    Vec sums[Count][Wide];
    for (int v = 0; v < Count; ++v)
      for (Vec &sum : sums[v])
        sum = splat(0);
    for (int64_t row = 0; row < rows; ++row) {
      for (int w = 0; w < Wide; ++w) {
        const Element *at = matrix + row * stride + first + w * kLanes;
        if (w * kLanes * sizeof(Element) % 64 == 0)
          __builtin_prefetch(at + kAhead * stride);
        const Vec terms = lanes.load(at);
        for (int v = 0; v < Count; ++v)
          sums[v][w] = mulAdd(splat(weights.data[v * weights.stride + row]), terms, sums[v][w]);
      }
    }
    for (int v = 0; v < Count; ++v)
      for (int w = 0; w < Wide; ++w)
        lanes.store(sums[v][w], y + v * yStride + first + w * kLanes);
  };
  constexpr int kWide = HWY_TARGET == HWY_AVX2 && Count > 3 ? 2 : 4;
  int64_t done = 0;
  for (; done + kWide * kLanes <= width; done += kWide * kLanes)
    columns.template operator()<kWide>(done, Whole());
  forVectors(width - done, [&](int64_t i, auto lanes)
                               HWY_ATTR { columns.template operator()<1>(done + i, lanes); });
}

/// Calls `use<Count>(elements)` with the number of vectors, and the matrix in its own type.
template <typename Use>
static HWY_INLINE void specialised(const FewVectors &vectors, const Matrix &matrix,
                                   const Use &use) {
  auto byCount = [&](const auto *elements) {
    switch (vectors.count) {
    case 1: return use.template operator()<1>(elements);
    case 2: return use.template operator()<2>(elements);
    case 3: return use.template operator()<3>(elements);
    default: return use.template operator()<FewVectors::kMost>(elements);
    }
  };
  if (matrix.type == DType::F32)
    byCount(static_cast<const float *>(matrix.data));
  else
    byCount(static_cast<const hwy::float16_t *>(matrix.data));
}

void dotRows(const FewVectors &x, const Matrix &matrix, int64_t rows, int64_t width, float *y,
             int64_t yStride) {
  specialised(x, matrix, [&]<int Count>(const auto *elements) {
    dot<Count>(x, elements, matrix.rowStride, rows, width, y, yStride);
  });
}

void weighRows(const FewVectors &weights, const Matrix &matrix, int64_t rows, int64_t width,
               float *y, int64_t yStride) {
  specialised(weights, matrix, [&]<int Count>(const auto *elements) {
    weigh<Count>(weights, elements, matrix.rowStride, rows, width, y, yStride);
  });
}

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(dotRows);
void dotRows(const FewVectors &x, const Matrix &matrix, int64_t rows, int64_t width, float *y,
             int64_t yStride) {
  HWY_DYNAMIC_DISPATCH(dotRows)(x, matrix, rows, width, y, yStride);
}

HWY_EXPORT(weighRows);
void weighRows(const FewVectors &weights, const Matrix &matrix, int64_t rows, int64_t width,
               float *y, int64_t yStride) {
  HWY_DYNAMIC_DISPATCH(weighRows)(weights, matrix, rows, width, y, yStride);
}

} // namespace model_mlir::simd
#endif
