// The operations that only move elements, and would otherwise cut a region in two.

#include "LoopNest.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model::raising {

using DimList = SmallVector<Dim>;

static DimList sizesIn(HostBuilder &b, ArrayRef<OpFoldResult> list) {
  return llvm::map_to_vector(list, [&](OpFoldResult index) {
    return b.sizeOf(index).value_or(Dim::fault(Dim::Mismatch));
  });
}

static Value slice(HostBuilder &b, tensor::ExtractSliceOp op) {
  const DimList starts = sizesIn(b, op.getMixedOffsets()), counts = sizesIn(b, op.getMixedSizes());
  const ArrayRef<int64_t> steps = op.getStaticStrides();
  if (llvm::any_of(steps, [](int64_t step) { return step < 1; }))
    return {};
  DimList ends;
  for (auto [start, count, step] : llvm::zip(starts, counts, steps))
    ends.push_back(start + count * step);
  const Value first = b.sizes(starts), last = b.sizes(ends);
  const llvm::SmallBitVector dropped = op.getDroppedDims();
  return b.squeeze(
      b.op<SliceOp>(op.getSource(), first, last, b.shape(steps), iota(0, steps.size())),
      IntList(dropped.set_bits()));
}

Value raiseTensorOp(HostBuilder &b, Operation *op) {
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return RefineOp::create(b.builder, b.location, cast.getType(), cast.getSource());
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    const Dims from = b.dims(collapse.getSrc());
    Dims to;
    for (const ReassociationIndices &group : collapse.getReassociationIndices())
      to.push_back(product(from.slice(group.front(), group.back() + 1)));
    return b.op<ReshapeOp>(collapse.getSrc(), b.sizes(to));
  }
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return b.op<ReshapeOp>(expand.getSrc(), b.sizes(sizesIn(b, expand.getMixedOutputShape())));
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    return b.concat(llvm::to_vector(concat.getInputs()), int64_t(concat.getDim()));
  if (auto part = dyn_cast<tensor::ExtractSliceOp>(op))
    return slice(b, part);
  auto pad = dyn_cast<tensor::PadOp>(op);
  Value filler = pad ? pad.getConstantPaddingValue() : Value();
  filler = filler ? b.constantOf(filler) : filler;
  if (!filler)
    return {};
  DimList amounts = sizesIn(b, pad.getMixedLowPad());
  amounts.append(sizesIn(b, pad.getMixedHighPad()));
  return b.op<PadOp>(pad.getSource(), b.sizes(amounts), filler, iota(0, rankOf(pad.getSource())));
}

} // namespace mlir::model::raising
