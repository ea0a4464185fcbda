// The operators that rearrange elements.

#include "Lowering.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model::lowering {
namespace {

Array slice(Lowering &b, SliceOp op, const Dims &dims) {
  const Array x = b.of(op.getInput());
  Dims firsts = Dims::filled(dims.size(), 0), steps = Dims::filled(dims.size(), 1);
  for (auto [axis, start, end, step] :
       llvm::zip(op.getAxes(), b.entries(op.getStarts()), b.entries(op.getEnds()),
                 b.entries(op.getSteps()))) {
    firsts[axis] = resolveSlice(x.dims[axis], start, end, step).first;
    steps[axis] = dims[axis].is(1) ? 1 : step;
  }
  if (llvm::all_of(steps, [&](Dim step) { return b.bounds(step).min > 0; })) {
    const auto offsets = b.mixed(firsts), sizes = b.mixed(dims), strides = b.mixed(steps);
    return b.fit(tensor::ExtractSliceOp::create(b, x.value, offsets, sizes, strides), x.type, dims);
  }
  return b.generate(x.type, dims, [&](Scalars index) {
    for (int64_t axis : op.getAxes())
      index[axis] = index[axis] * b.size(steps[axis]) + b.size(firsts[axis]);
    return b.at(x, index);
  });
}

/// Brings a position into [0, count).
Scalar fold(PadMode mode, Scalar at, Scalar count) {
  if (mode == PadMode::Wrap)
    return floorMod(at, count);
  if (mode != PadMode::Reflect)
    return clamp(at, 0, count - 1);
  const Scalar period = max(count * 2 - 2, 1), phase = abs(at) % period;
  return select(phase < count, phase, period - phase);
}

Array pad(Lowering &b, PadOp op, const Dims &dims) {
  const Array x = b.of(op.getInput());
  const Scalar filler = op.getValue() ? b.only(b.of(op.getValue())) : b.number(x.type, 0);
  const SmallVector<Dim> amounts = b.entries(op.getPads());
  Dims before = Dims::filled(dims.size(), 0), after = before;
  for (auto [i, axis] : llvm::enumerate(op.getAxes())) {
    before[axis] = amounts[i];
    after[axis] = amounts[op.getAxes().size() + i];
  }
  const bool isConstant = op.getMode() == PadMode::Constant;
  if (isConstant && llvm::all_of(amounts, [&](Dim amount) { return b.bounds(amount).min >= 0; }))
    return b.fit(b.pad(x, before, after, filler).value, x.type, dims);
  // Negative amounts crop first, and what is left is then extended.
  auto kept = [&](int64_t axis) {
    return x.dims[axis] + minOf(before[axis], 0) + minOf(after[axis], 0);
  };
  for (int64_t axis : isConstant ? ArrayRef<int64_t>() : op.getAxes())
    b.require(less(0, kept(axis)) + equal(product(dims), 0),
              "an empty axis can only be padded with a constant");
  return b.generate(x.type, dims, [&](Scalars index) {
    Scalar isInside = b.number(DType::Bool, 1);
    for (int64_t axis : op.getAxes()) {
      const Scalar at = index[axis] - b.size(maxOf(before[axis], 0)), count = b.size(kept(axis));
      isInside = isInside & (at >= 0) & (at < count);
      index[axis] = fold(op.getMode(), at, count) - b.size(minOf(before[axis], 0));
    }
    return isConstant ? b.when(isInside, [&] { return b.at(x, index); }, filler) : b.at(x, index);
  });
}

Array range(Lowering &b, RangeOp op, Dims dims) {
  const Scalar start = b.only(b.of(op.getStart())), limit = b.only(b.of(op.getLimit())),
               step = b.only(b.of(op.getStep()));
  if (constantScalar(op.getStep()).value_or(0) == 0)
    b.require(step != 0, "the range does not end");
  if (!b.hasValue(dims[0]))
    dims[0] = b.symbolFor(max(ceil((limit - start).as(DType::F64) / step.as(DType::F64)), 0));
  return b.generate(start.type, dims,
                    [&](const Scalars &index) { return start + index[0].as(start.type) * step; });
}

} // namespace

Array lowerLayout(Lowering &b, Operation *op, const Dims &dims) {
  if (hasFlag(op, OpFlags::View))
    return b.reshape(b.of(op->getOperand(0)), dims);
  if (auto permute = dyn_cast<PermuteOp>(op))
    return b.fit(b.transpose(b.of(permute.getInput()), permute.getPerm()).value,
                 dtypeOf(permute.getType()), dims);
  if (auto expand = dyn_cast<ExpandOp>(op))
    return b.broadcast(b.of(expand.getInput()), dims);
  if (auto tile = dyn_cast<TileOp>(op)) {
    const Array x = b.of(tile.getInput());
    return b.generate(x.type, dims, [&](Scalars index) {
      for (auto [i, size] : llvm::zip(index, x.dims))
        i = i % b.size(size);
      return b.at(x, index);
    });
  }
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    const auto parts =
        llvm::map_to_vector(concat.getInputs(), [&](Value x) { return b.of(x).value; });
    return b.fit(tensor::ConcatOp::create(b, concat.getAxis(), parts), dtypeOf(concat.getType()),
                 dims);
  }
  if (auto part = dyn_cast<SliceOp>(op))
    return slice(b, part, dims);
  if (auto padded = dyn_cast<PadOp>(op))
    return pad(b, padded, dims);
  return isa<RangeOp>(op) ? range(b, cast<RangeOp>(op), dims) : Array();
}

} // namespace mlir::model::lowering
