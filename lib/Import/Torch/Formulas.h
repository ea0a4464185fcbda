// The compositions that several families of PyTorch's operators share.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_FORMULAS_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_FORMULAS_H

#include "ImportBuilder.h"

namespace mlir::model::torch {

inline Value isBelow(ImportBuilder &b, Value x, double bound) {
  return b.op<LessOp>(x, b.scalarLike(x, bound));
}
inline Value isEqual(ImportBuilder &b, Value x, double value) {
  return b.op<EqualOp>(x, b.scalarLike(x, value));
}
inline Value isNan(ImportBuilder &b, Value x) { return b.op<NotOp>(b.op<EqualOp>(x, x)); }
/// Also of -0.
Value isNegative(ImportBuilder &b, Value x);
/// Booleans as bytes, for the operators that take only numbers.
inline Value asNumbers(ImportBuilder &b, Value x) {
  return dtypeOf(x) == DType::Bool ? b.cast(x, DType::U8) : x;
}
/// A size as a tensor of rank 0.
inline Value numberOf(ImportBuilder &b, Dim size, DType type = DType::I64) {
  return b.cast(b.tensorOf(size, true), type);
}
inline Value filled(ImportBuilder &b, DType type, double value, ArrayRef<Dim> sizes) {
  return b.expand(b.scalar(type, value), sizes);
}
/// The places where a list is not zero.
inline Value placesOf(ImportBuilder &b, Value list) {
  return b.squeeze(b.op<NonZeroOp>(list), {0});
}
/// x[..., index]
Value column(ImportBuilder &b, Value x, int64_t index);

Value atan2(ImportBuilder &b, Value y, Value x);
Value hypot(ImportBuilder &b, Value x, Value y);
Value vectorNorm(ImportBuilder &b, Value x, double order, const IntList &axes, bool keepDims);

/// Replaces an axis by two: the windows along it, and the elements of each.
Value slidingWindows(ImportBuilder &b, Value x, int64_t axis, Dim size, Dim step);
/// Joins lists of places along the axes of an image into places in the flattened image. Each list
/// is [windows, elements], and so is the result, with all their combinations.
Value combineWindows(ImportBuilder &b, ArrayRef<Value> places, ArrayRef<Dim> image);
/// The places from each of `starts` on, short of its end. Short windows repeat their last place.
Value windowPlaces(ImportBuilder &b, Value starts, Value ends, Dim longest);

/// For each of `count` elements, the number of entries of `starts` that are not past it.
Value countStarts(ImportBuilder &b, Value starts, Dim count);
/// Combines each row of `rows` with the row of `target` that `places` has for it.
Value scatterRows(ImportBuilder &b, Value target, Value places, Value rows, Reduction reduction);
/// How often each number below `count` is among the places.
Value countPlaces(ImportBuilder &b, Value places, Dim count);

/// Applies `step` once for each bit that `size` needs, and gives it that bit's value.
SmallVector<Value> forEachBit(ImportBuilder &b, Dim size, SmallVector<Value> carried,
                              function_ref<SmallVector<Value>(Value bit, ValueRange)> step);
/// Where each value belongs in the sorted last axis: before its equals, or after them. `sorted` is
/// one list, or has the values' leading axes.
Value searchSorted(ImportBuilder &b, Value sorted, Value values, bool after);

} // namespace mlir::model::torch

#endif
