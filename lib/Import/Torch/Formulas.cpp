#include "Formulas.h"
#include "ControlFlow.h"

#include <numbers>
#include <numeric>

namespace mlir::model::torch {

Value isNegative(ImportBuilder &b, Value x) {
  // The reciprocal tells -0 from 0.
  return isFloat(dtypeOf(x))
             ? b.op<OrOp>(isBelow(b, x, 0), isBelow(b, b.div(b.scalarLike(x, 1), x), 0))
             : isBelow(b, asNumbers(b, x), 0);
}

Value column(ImportBuilder &b, Value x, int64_t index) {
  const int64_t last = b.axisIn(-1, rankOf(x));
  return b.squeeze(b.slice(x, last, index, index + 1), {last});
}

Value atan2(ImportBuilder &b, Value y, Value x) {
  Value angle =
      b.op<AtanOp>(b.where(b.op<AndOp>(isEqual(b, y, 0), isEqual(b, x, 0)), y, b.div(y, x)));
  Value turn = b.where(isNegative(b, y), b.scalarLike(y, -std::numbers::pi),
                       b.scalarLike(y, std::numbers::pi));
  return b.where(isNegative(b, x), b.add(angle, turn), angle);
}

/// It scales its operands, whose squares could overflow or vanish.
Value hypot(ImportBuilder &b, Value x, Value y) {
  const DType type = dtypeOf(x), wide = type == DType::F64 ? type : DType::F32;
  x = b.cast(x, wide);
  y = b.cast(y, wide);
  Value scale = b.clamp(b.add(b.op<AbsOp>(x), b.op<AbsOp>(y)), 0x1p-120, 0x1p120);
  x = b.div(x, scale);
  y = b.div(y, scale);
  return b.cast(b.mul(b.op<SqrtOp>(b.add(b.mul(x, x), b.mul(y, y))), scale), type);
}

Value vectorNorm(ImportBuilder &b, Value x, double order, const IntList &axes, bool keepDims) {
  auto sum = [&](Value terms) { return b.reduce<ReduceSumOp>(terms, axes, keepDims); };
  if (order == 2)
    return b.op<SqrtOp>(sum(b.mul(x, x)));
  if (order == 0)
    return sum(b.cast(b.cast(x, DType::Bool), dtypeOf(x)));
  x = b.op<AbsOp>(x);
  if (order == 1)
    return sum(x);
  if (std::isinf(order))
    return order > 0 ? b.reduce<ReduceMaxOp>(x, axes, keepDims)
                     : b.reduce<ReduceMinOp>(x, axes, keepDims);
  Value total = sum(b.op<PowOp>(x, b.scalarLike(x, order)));
  return b.op<PowOp>(total, b.scalarLike(x, 1 / order));
}

Value slidingWindows(ImportBuilder &b, Value x, int64_t axis, Dim size, Dim step) {
  DimList sizes = b.dims(x);
  b.require(minOf(lessEqual(size, sizes[axis]), less(0, step)),
            "a window must fit its axis, and the step must be positive");
  const Dim count = floorDiv(sizes[axis] - size, step) + 1;
  // Whole blocks are gathered, of a length that divides the windows and their distance.
  const int64_t block = size.isKnown() && step.isKnown() && size.value() > 0
                            ? std::gcd(size.value(), step.value())
                            : 1;
  const Dim blocks = floorDiv(sizes[axis], block);
  x = b.view(b.part(x, axis, 0, blocks * block),
             {b.productOf(ArrayRef(sizes).take_front(axis)), blocks,
              b.productOf(ArrayRef(sizes).drop_front(axis + 1)) * block});
  Value starts = b.mul(b.indices(count), numberOf(b, floorDiv(step, block)));
  sizes[axis] = size;
  sizes.insert(sizes.begin() + axis, count);
  return b.view(b.gather(x, b.add(b.unsqueeze(starts, {1}), b.indices(floorDiv(size, block))), 1),
                sizes);
}

Value combineWindows(ImportBuilder &b, ArrayRef<Value> places, ArrayRef<Dim> image) {
  Value all = places[0];
  for (auto [own, size] : llvm::drop_begin(llvm::zip(places, image))) {
    all = b.add(b.unsqueeze(b.mul(all, numberOf(b, size)), {1, 3}), b.unsqueeze(own, {1}));
    const DimList dims = b.dims(all);
    all = b.view(all, {dims[0] * dims[1], dims[2] * dims[3]});
  }
  return all;
}

Value windowPlaces(ImportBuilder &b, Value starts, Value ends, Dim longest) {
  return b.op<MinOp>(b.add(b.unsqueeze(starts, {1}), b.indices(longest)),
                     b.unsqueeze(b.add(ends, -1), {1}));
}

Value scatterRows(ImportBuilder &b, Value target, Value places, Value rows, Reduction reduction) {
  return b.op<ScatterNdOp>(target, b.unsqueeze(places, {1}), rows, reduction);
}

Value countPlaces(ImportBuilder &b, Value places, Dim count) {
  return scatterRows(b, filled(b, DType::I64, 0, count), places,
                     filled(b, DType::I64, 1, b.dims(places)), Reduction::Add);
}

Value countStarts(ImportBuilder &b, Value starts, Dim count) {
  Value marks = b.part(countPlaces(b, starts, count + 1), 0, 0, count);
  return b.op<CumulateOp>(marks, b.shape(0), ScanKind::Sum);
}

SmallVector<Value> forEachBit(ImportBuilder &b, Dim size, SmallVector<Value> carried,
                              function_ref<SmallVector<Value>(Value, ValueRange)> step) {
  if (size.isKnown()) {
    for (int64_t bit = 0; size.value() >> bit > 0; ++bit)
      carried = step(b.ints(int64_t(1) << bit, DType::I64, Shape()), carried);
    return carried;
  }
  Value limit = numberOf(b, size), one = b.scalar(DType::I64, 1);
  carried.push_back(one);
  carried =
      repeat(b, b.ints(INT64_MAX), b.op<LessEqualOp>(one, limit), carried, [&](ValueRange all) {
        SmallVector<Value> yields = step(all.back(), all.drop_front().drop_back());
        yields.push_back(b.mul(all.back(), 2));
        yields.insert(yields.begin(), b.op<LessEqualOp>(yields.back(), limit));
        return yields;
      });
  carried.pop_back();
  return carried;
}

Value searchSorted(ImportBuilder &b, Value sorted, Value values, bool after) {
  const int64_t last = b.axisIn(-1, rankOf(sorted));
  const Dim size = b.dims(sorted).back();
  // A search that has ended may look one past the end.
  sorted = b.padAxis(sorted, last, 0, 1);
  Value start = filled(b, DType::I64, 0, b.dims(values));
  return forEachBit(b, size, {start, b.add(start, numberOf(b, size))}, [&](Value, ValueRange ends) {
    Value middle = b.div(b.add(ends[0], ends[1]), b.scalar(DType::I64, 2));
    Value found = last ? b.op<GatherElementsOp>(sorted, middle, last) : b.gather(sorted, middle);
    Value isPast = after ? b.op<LessOp>(values, found) : b.op<LessEqualOp>(values, found);
    Value low = b.where(isPast, ends[0], b.op<MinOp>(b.add(middle, 1), ends[1]));
    return SmallVector<Value>{low, b.where(isPast, middle, ends[1])};
  })[0];
}

} // namespace mlir::model::torch
