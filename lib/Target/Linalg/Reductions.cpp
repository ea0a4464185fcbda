// Reductions, searches and running sums.

#include "Lowering.h"

namespace mlir::model::lowering {

Scalar isBetter(Candidate a, Candidate b, Preference preference) {
  auto winsTie = [&](bool last) { return last ? a.index > b.index : a.index < b.index; };
  const Scalar wins = (preference.greatest ? a.element > b.element : a.element < b.element) |
                      ((a.element == b.element) & winsTie(preference.lastOfEqual));
  return isFloat(a.element.type)
             ? select(isNan(a.element), ~isNan(b.element) | winsTie(preference.lastNan), wins)
             : wins;
}

namespace {

Array reduce(Lowering &b, ReduceOpInterface op, const Dims &dims) {
  const Array x = b.of(op.getInput());
  const bool isMean = isa<ReduceMeanOp>(op), isExtreme = isa<ReduceMaxOp, ReduceMinOp>(op);
  // The sum of narrow integers may wrap where their mean does not.
  const DType wide = !isMean || isFloat(x.type)       ? x.type
                     : contains(kSignedTypes, x.type) ? DType::I64
                                                      : DType::U64;
  const Scalar start = isExtreme ? Scalar::limit(b, wide, isa<ReduceMinOp>(op))
                                 : b.number(wide, isa<ReduceProdOp>(op));
  auto combine = [&](Scalar element, Scalar total) {
    return isa<ReduceMaxOp>(op)    ? max(element, total)
           : isa<ReduceMinOp>(op)  ? min(element, total)
           : isa<ReduceProdOp>(op) ? element * total
                                   : element.as(wide) + total;
  };
  Dims extents;
  Array totals;
  if (op.getKept()) {
    for (auto [all, kept] : llvm::zip(x.dims, dims))
      extents.push_back(select(equal(all, kept), 1, all));
    totals = b.accumulate(b.filled(start, dims), extents,
                          [&](Scalars index, const Scalars &inner, Scalar total) {
                            for (auto [i, offset] : llvm::zip(index, inner))
                              i = i + offset;
                            return combine(b.at(x, index), total);
                          });
  } else if (op.getAxes().empty()) {
    return x;
  } else {
    IntList axes(op.getAxes());
    llvm::sort(axes);
    extents = pick(x.dims, axes);
    totals = b.reduce(x, axes, start, combine);
  }
  if (isMean) {
    const Scalar count =
        b.size(isFloat(wide) ? product(extents) : maxOf(product(extents), 1)).as(wide);
    totals = b.map(totals, x.type, totals.dims,
                   [&](ArrayRef<Scalar> in) { return (in[0] / count).as(x.type); });
  }
  return b.reshape(totals, dims);
}

template <typename Op> Array search(Lowering &b, Op op, const Dims &dims) {
  const Array x = b.of(op.getInput());
  const int64_t axis = op.getAxis();
  const Array zeros = b.filled(b.number(DType::I64, 0),
                               joined({x.dims.slice(0, axis), x.dims.slice(axis + 1, x.rank())}));
  auto step = [&](const Scalars &index, const Scalars &inner, Scalar best) {
    auto candidate = [&](Scalar at) {
      Scalars place = index;
      place.insert(place.begin() + axis, at);
      return Candidate{b.at(x, place), at};
    };
    const Candidate fresh = candidate(inner[0]), old = candidate(best.asIndex());
    return select(isBetter(fresh, old, {std::is_same_v<Op, ArgMaxOp>, op.getLast(), op.getLast()}),
                  inner[0].as(DType::I64), best);
  };
  return b.reshape(b.accumulate(zeros, {x.dims[axis]}, step), dims);
}

Scalar logAddExp(Scalar a, Scalar b) {
  const Scalar gap = select(a == b, 0, abs(a - b));
  return max(a, b) + (-gap).apply<math::ExpOp>().apply<math::Log1pOp>();
}

/// The axis may be known only at run time, so the input is seen as [outer, size, inner].
Array cumulate(Lowering &b, CumulateOp op, const Dims &dims) {
  const Dim axis = apply(ExprOp::Mod, b.entries(op.getAxis())[0], int64_t(dims.size()));
  Dims around = {1, 1, 1};
  for (auto [i, size] : llvm::enumerate(dims))
    for (auto [part, isIn] :
         llvm::zip(around, std::array{less(int64_t(i), axis), equal(int64_t(i), axis),
                                      less(axis, int64_t(i))}))
      part = b.shortened(part * select(isIn, size, 1));
  const Array x = b.reshape(b.of(op.getInput()), around);
  const ScanKind kind = op.getKind();
  const DType real = isFloat(x.type) ? x.type : DType::F64;
  const Scalar start = kind == ScanKind::LogSumExp ? Scalar::limit(b, x.type, /*greatest=*/false)
                                                   : b.number(x.type, kind == ScanKind::Product);
  auto step = [&](const Scalars &index, const Array &totals) {
    auto place = [&](Scalar step) {
      return Scalars{index[0], op.getReverse() ? b.size(around[1] - 1) - step : step, index[2]};
    };
    const Scalars here = place(index[1]), previous = place(max(index[1] - 1, 0));
    const Scalar isFirst = index[1] == 0, total = select(isFirst, start, b.at(totals, previous)),
                 term =
                     op.getExclusive() ? select(isFirst, start, b.at(x, previous)) : b.at(x, here);
    return std::pair(here, kind == ScanKind::Sum ? total + term
                           : kind == ScanKind::Product
                               ? total * term
                               : logAddExp(total.as(real), term.as(real)).as(x.type));
  };
  return b.reshape(b.sweep(b.filled(start, around), around, step), dims);
}

} // namespace

Array lowerReduction(Lowering &b, Operation *op, const Dims &dims) {
  if (auto reduction = dyn_cast<ReduceOpInterface>(op))
    return reduce(b, reduction, dims);
  if (auto greatest = dyn_cast<ArgMaxOp>(op))
    return search(b, greatest, dims);
  if (auto least = dyn_cast<ArgMinOp>(op))
    return search(b, least, dims);
  return isa<CumulateOp>(op) ? cumulate(b, cast<CumulateOp>(op), dims) : Array();
}

} // namespace mlir::model::lowering
