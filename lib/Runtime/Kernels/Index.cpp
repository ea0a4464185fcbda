// The gathers and scatters.

#include "Kernels/Define.h"
#include "Kernels/Indices.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"

#include <cstring>

namespace model_mlir::kernels {
namespace {

Status gather(const Call &call) {
  AroundAxis around(call.input(0).shape, call.attrs<GatherAttrs>().axis);
  Indices indices(call.input(1));
  MODEL_TRY(indices.check({&around.size, 1}));
  MODEL_TRY(around.outer == 1 ? indices.checkRows(call, call.input(0), around.size)
                              : call.resources->checkIntact(call.input(0).span()));
  const int64_t count = call.input(1).size();
  withWidth(call.output().type, [&]<typename Word>(Word) {
    call.pool().forRanges(around.outer * count, around.inner, [&](int64_t first, int64_t last) {
      const int64_t inner = around.inner, size = around.size;
      Word *to = call.output().as<Word>();
      for (int64_t outer = first / count; outer * count < last; ++outer) {
        const Word *from = call.data<Word>(0) + outer * size * inner;
        const int64_t start = outer * count, end = std::min(count, last - start);
        for (int64_t i = std::max<int64_t>(first - start, 0); i < end; ++i) {
          if (inner == 1)
            to[start + i] = from[indices.get(i, size)];
          else
            std::copy_n(from + indices.get(i, size) * inner, inner, to + (start + i) * inner);
        }
      }
    });
  });
  return {};
}

/// Calls `visit(position, offset, 1)` for each index, with the element of the input that it
/// selects.
template <typename Visit> Status forElements(const Call &call, int64_t axis, const Visit &visit) {
  const int64_t size = call.input(0).shape[axis];
  Indices indices(call.input(1));
  MODEL_TRY(indices.check({&size, 1}));
  Shape strides = stridesOf(call.input(0).shape);
  const int64_t stride = std::exchange(strides[axis], 0);
  StridedWalk<1> walk(call.input(1).shape, {strides});
  walk.over(0, call.input(1).size(), [&](int64_t first, const auto &offsets, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
      visit(first + i, offsets[0] + i * walk.steps()[0] + indices.get(first + i, size) * stride, 1);
  });
  return {};
}

/// Calls `visit(position, offset, count)` for each tuple of indices, with the slice that it
/// selects.
template <typename Visit> Status forSlices(const Call &call, size_t batchDims, const Visit &visit) {
  const Shape &shape = call.input(0).shape, &tuples = call.input(1).shape;
  const Ints sizes = shape.span().subspan(batchDims, tuples.back());
  Indices indices(call.input(1));
  MODEL_TRY(indices.check(sizes));
  const int64_t slice = product(shape, batchDims + sizes.size()),
                perBatch = product(tuples, batchDims, tuples.size() - 1);
  for (int64_t tuple = 0, count = product(tuples, 0, tuples.size() - 1); tuple < count; ++tuple) {
    int64_t offset = tuple / perBatch;
    for (size_t i = 0; i < sizes.size(); ++i)
      offset = offset * sizes[i] + indices.get(tuple * tuples.back() + int64_t(i), sizes[i]);
    visit(tuple * slice, offset * slice, slice);
  }
  return {};
}

auto reader(const Call &call) {
  return [&call, width = byteWidth(call.output().type)](int64_t position, int64_t offset,
                                                        int64_t count) {
    std::memcpy(call.output().as<std::byte>() + position * width,
                call.data<std::byte>(0) + offset * width, count * width);
  };
}

auto writer(const Call &call, Reduction reduction) {
  call.copyFirstInput();
  return [&call, reduction, width = byteWidth(call.output().type)](int64_t position, int64_t offset,
                                                                   int64_t count) {
    if (reduction == Reduction::None) {
      std::memcpy(call.output().as<std::byte>() + offset * width,
                  call.data<std::byte>(2) + position * width, count * width);
      return;
    }
    if (reduction == Reduction::Add && call.output().type == DType::F32) {
      float *sums = call.output().as() + offset;
      std::transform(sums, sums + count, call.data(2) + position, sums, std::plus());
      return;
    }
    withWideType(call.output().type, [&]<typename T>(T) {
      using Wrapping = std::conditional_t<std::integral<T>, uint64_t, T>;
      for (int64_t i = 0; i < count; ++i) {
        T a = loadElement<T>(call.output(), offset + i),
          b = loadElement<T>(call.input(2), position + i);
        storeElement(call.output(), offset + i,
                     reduction == Reduction::Add   ? T(Wrapping(a) + Wrapping(b))
                     : reduction == Reduction::Mul ? T(Wrapping(a) * Wrapping(b))
                     : (reduction == Reduction::Min ? a < b : a > b) || a != a ? a
                                                                               : b);
      }
    });
  };
}

} // namespace

SPARSE_KERNEL(Gather, gather, gather, 0);
PLAIN_KERNEL(GatherElements, gather_elements, [](const Call &call) {
  return forElements(call, call.attrs<GatherElementsAttrs>().axis, reader(call));
});
PLAIN_KERNEL(GatherNd, gather_nd, [](const Call &call) {
  return forSlices(call, call.attrs<GatherNdAttrs>().batchDims, reader(call));
});
PLAIN_KERNEL(ScatterElements, scatter_elements, [](const Call &call) {
  const auto &attrs = call.attrs<ScatterElementsAttrs>();
  return forElements(call, attrs.axis, writer(call, attrs.reduction));
});
PLAIN_KERNEL(ScatterNd, scatter_nd, [](const Call &call) {
  return forSlices(call, 0, writer(call, call.attrs<ScatterNdAttrs>().reduction));
});

} // namespace model_mlir::kernels
