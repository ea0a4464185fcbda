#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"
#include "Simd/Simd.h"

#include <numbers>

namespace model_mlir::kernels {
namespace {

enum class Kind : uint8_t { Sum, Mean, Product, Min, Max };

template <Kind K, typename T> T combine(T a, T b) {
  using Wrapping = std::conditional_t<std::integral<T>, uint64_t, T>;
  if constexpr (K == Kind::Min || K == Kind::Max)
    return (K == Kind::Min ? a < b : a > b) || a != a ? a : b;
  else
    return T(K == Kind::Product ? Wrapping(a) * Wrapping(b) : Wrapping(a) + Wrapping(b));
}

template <Kind K, typename T> T identity(DType type) {
  if (K != Kind::Min && K != Kind::Max)
    return K == Kind::Product;
  // Converting an infinity saturates at the type's own limit.
  double limit = K == Kind::Min ? INFINITY : type == DType::Bool ? 0 : -INFINITY;
  return withType(type,
                  [&]<typename Stored>(Stored) { return convert<T>(convert<Stored>(limit)); });
}

/// Sums f32 over axes that are neighbours, as [outer, size, inner].
Status sumFloats(const Call &call, int64_t size, int64_t inner, float scale) {
  const float *input = call.data(0);
  float *output = call.output().as();
  const int64_t outer = call.output().size() / inner;
  if (inner == 1) {
    call.pool().forRanges(outer, size, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        output[row] = simd::sum(input + row * size, size) * scale;
    });
    return {};
  }
  // A few long sums are cut into parts, so that each thread reads the rows that it has written.
  // The parts do not depend on the threads, and so neither does the result.
  constexpr int64_t kBand = 256, kRowsAtOnce = 64, kMostParts = 16, kLeastPart = 8192;
  const int64_t bands = divideUp(inner, kBand),
                parts = int64_t(std::bit_floor(uint64_t(std::max<int64_t>(
                    std::min({kMostParts / outer, size * inner / kLeastPart, size / 16}), 1))));
  MODEL_ASSIGN(partial, call.workspace(parts > 1 ? parts * outer * inner : 0));
  auto sumBand = [&](const float *from, int64_t rows, int64_t column, float factor, float *to) {
    const int64_t count = std::min(kBand, inner - column);
    float weights[kRowsAtOnce], sums[kBand];
    double totals[kBand] = {};
    std::fill_n(weights, kRowsAtOnce, 1.0F);
    for (int64_t row = 0; row < rows; row += kRowsAtOnce) {
      simd::weighRows({weights, 1, 0}, {from + row * inner + column, DType::F32, inner, 1},
                      std::min(kRowsAtOnce, rows - row), count, sums, 0);
      for (int64_t i = 0; i < count; ++i)
        totals[i] += sums[i];
    }
    for (int64_t i = 0; i < count; ++i)
      to[column + i] = float(totals[i] * factor);
  };
  call.pool().forRanges(outer * parts * bands, size / parts * std::min(inner, kBand),
                        [&](int64_t first, int64_t last) {
                          for (int64_t task = first; task < last; ++task) {
                            const int64_t index = task / bands, top = size * index / parts;
                            sumBand(input + top * inner, size * (index + 1) / parts - top,
                                    task % bands * kBand, parts > 1 ? 1 : scale,
                                    (parts > 1 ? partial : output) + index * inner);
                          }
                        });
  for (int64_t index = 0; parts > 1 && index < outer; ++index)
    for (int64_t column = 0; column < inner; column += kBand)
      sumBand(partial + index * parts * inner, parts, column, scale, output + index * inner);
  return {};
}

template <Kind K> Status reduce(const Call &call) {
  const Tensor &input = call.input(0), &output = call.output();
  Shape kept = call.has(1) ? output.shape : input.shape, folded = input.shape;
  for (int64_t axis : call.attrs<ReduceAttrs>().axes)
    kept[axis] = 1;
  size_t lastFolded = 0;
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    folded[axis] = kept[axis] == input.shape[axis] ? 1 : input.shape[axis];
    lastFolded = folded[axis] == 1 ? lastFolded : axis + 1;
  }
  const int64_t size = product(folded);
  const Shape strides = stridesOf(input.shape);
  StridedWalk<1> outer(kept, {strides}), inner(folded, {strides});
  bool isOneRun = false;
  if (input.type == DType::F32 && size > 1)
    inner.over(0, size, [&](int64_t, const auto &, int64_t count) { isOneRun = count == size; });
  const int64_t step = product(input.shape, lastFolded);
  if (isOneRun && (K == Kind::Sum || K == Kind::Mean))
    return sumFloats(call, size, step, K == Kind::Mean ? 1 / float(size) : 1);
  if (isOneRun && step == 1 && (K == Kind::Max || K == Kind::Min)) {
    call.pool().forRanges(output.size(), size, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        output.as()[row] = simd::extreme(input.as() + row * size, size, K == Kind::Max);
    });
    return {};
  }
  withWideType(input.type, [&]<typename Wide>(Wide) {
    using T = std::conditional_t<std::floating_point<Wide>, double, Wide>;
    auto reduceFrom = [&](int64_t base) {
      T total = identity<K, T>(input.type), chunk[kChunk];
      inner.over(0, size, [&](int64_t, const auto &offsets, int64_t length) {
        for (int64_t done = 0; done < length; done += kChunk) {
          int64_t count = std::min(kChunk, length - done);
          widen(input, base + offsets[0] + done * inner.steps()[0], inner.steps()[0], count, chunk);
          for (int64_t i = 0; i < count; ++i)
            total = combine<K>(total, chunk[i]);
        }
      });
      return K == Kind::Mean && (size || std::floating_point<T>) ? total / T(size) : total;
    };
    call.pool().forRanges(output.size(), size, [&](int64_t first, int64_t last) {
      outer.over(first, last, [&](int64_t position, const auto &offsets, int64_t count) {
        for (int64_t i = 0; i < count; ++i)
          storeElement(output, position + i, reduceFrom(offsets[0] + i * outer.steps()[0]));
      });
    });
  });
  return {};
}

/// NaN wins, as in NumPy.
template <bool Greatest> Status argReduce(const Call &call) {
  const auto &attrs = call.attrs<ArgReduceAttrs>();
  AroundAxis around(call.input(0).shape, attrs.axis);
  withWideType(call.input(0).type, [&]<typename T>(T) {
    call.pool().forRanges(around.lines(), around.size, [&](int64_t first, int64_t last) {
      for (int64_t line = first; line < last; ++line) {
        T chunk[kChunk], best = 0;
        for (int64_t done = 0; done < around.size; done += kChunk) {
          int64_t count = std::min(kChunk, around.size - done);
          widen(call.input(0), around.start(line, around.size) + done * around.inner, around.inner,
                count, chunk);
          for (int64_t i = 0; i < count; ++i) {
            T value = chunk[i];
            if (done + i == 0 || (Greatest ? value > best : value < best) ||
                (attrs.last && value == best) || (value != value && (attrs.last || best == best))) {
              best = value;
              call.output().as<int64_t>()[line] = done + i;
            }
          }
        }
      }
    });
  });
  return {};
}

double logAddExp(double a, double b) {
  return a == b ? a + std::numbers::ln2
                : combine<Kind::Max>(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

Status cumulate(const Call &call) {
  const auto &attrs = call.attrs<CumulateAttrs>();
  const Tensor &input = call.input(0);
  AroundAxis around(input.shape, (*call.data<int64_t>(1) + input.rank()) % input.rank());
  withWideType(input.type, [&]<typename Wide>(Wide) {
    using T = std::conditional_t<std::floating_point<Wide>, double, Wide>;
    call.pool().forRanges(around.lines(), around.size, [&](int64_t first, int64_t last) {
      for (int64_t line = first; line < last; ++line) {
        T total = attrs.kind == ScanKind::LogSumExp ? convert<T>(-INFINITY)
                                                    : attrs.kind == ScanKind::Product;
        for (int64_t i = 0; i < around.size; ++i) {
          int64_t at = around.start(line, around.size) +
                       (attrs.reverse ? around.size - 1 - i : i) * around.inner;
          T before = total, value = loadElement<T>(input, at);
          total = attrs.kind == ScanKind::Sum ? combine<Kind::Sum>(total, value)
                  : attrs.kind == ScanKind::Product
                      ? combine<Kind::Product>(total, value)
                      : convert<T>(logAddExp(double(total), double(value)));
          storeElement(call.output(), at, attrs.exclusive ? before : total);
        }
      }
    });
  });
  return {};
}

} // namespace

PLAIN_KERNEL(ReduceMax, reduce_max, reduce<Kind::Max>);
PLAIN_KERNEL(ReduceMean, reduce_mean, reduce<Kind::Mean>);
PLAIN_KERNEL(ReduceMin, reduce_min, reduce<Kind::Min>);
PLAIN_KERNEL(ReduceProd, reduce_prod, reduce<Kind::Product>);
PLAIN_KERNEL(ReduceSum, reduce_sum, reduce<Kind::Sum>);
PLAIN_KERNEL(ArgMax, arg_max, argReduce<true>);
PLAIN_KERNEL(ArgMin, arg_min, argReduce<false>);
PLAIN_KERNEL(Cumulate, cumulate, cumulate);

} // namespace model_mlir::kernels
