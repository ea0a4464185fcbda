#include "Annotations.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"
#include "model-mlir/PTE/Emit.h"

namespace mlir::model {

StringRef nameBeforeLowering(Operation *op) {
  auto origin = op->getAttrOfType<StringAttr>(pte::kOriginAttr);
  return origin ? origin.getValue() : op->getName().getStringRef();
}

namespace pte {

static Shape boundsOfArgument(BlockArgument argument) {
  Shape shape = sizesOf(argument);
  Operation *owner = argument.getOwner()->getParentOp();
  const unsigned index = argument.getArgNumber();
  if (isa<DelegateOp>(owner))
    return boundsOf(owner->getOperand(index));
  if (isa<LoopOp>(owner))
    return boundsOf(owner->getResult(index - 1));
  auto function = dyn_cast<func::FuncOp>(owner);
  if (!function || !argument.getOwner()->isEntryBlock())
    return shape;
  const SmallVector<DimAttr> dims = dimsOfArgument(function, index);
  const DimAttr *next = dims.begin();
  for (int64_t &size : shape)
    if (size == kDynamic)
      if (const int64_t most = next++->getMax(); most != INT64_MAX)
        size = most;
  return shape;
}

Shape boundsOf(Value value) {
  Shape shape = sizesOf(value);
  if (isStatic(shape))
    return shape;
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return boundsOfArgument(cast<BlockArgument>(value));
  auto all = result.getOwner()->getAttrOfType<ArrayAttr>(kBoundsAttr);
  auto bounds = all && all.size() == result.getOwner()->getNumResults()
                    ? dyn_cast<DenseI64ArrayAttr>(all[result.getResultNumber()])
                    : nullptr;
  if (bounds && size_t(bounds.size()) == shape.size())
    for (auto [size, bound] : llvm::zip(shape, bounds.asArrayRef()))
      if (size == kDynamic && bound >= 0)
        size = bound;
  return shape;
}

void setBounds(Operation *op, ArrayRef<Shape> bounds) {
  if (llvm::all_of(op->getResults(), [](Value result) { return isStatic(sizesOf(result)); }))
    return;
  Builder builder(op);
  op->setAttr(kBoundsAttr,
              builder.getArrayAttr(llvm::map_to_vector(bounds, [&](const Shape &shape) {
                return Attribute(builder.getDenseI64ArrayAttr({shape.begin(), shape.end()}));
              })));
}

void refuse(Operation *op, const Twine &reason) {
  if (!isRefused(op))
    op->setAttr(kRefusalAttr, StringAttr::get(op->getContext(), reason));
}

} // namespace pte
} // namespace mlir::model
