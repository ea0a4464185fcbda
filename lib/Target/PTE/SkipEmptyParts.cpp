#include "SkipEmptyParts.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model::pte {

/// The slice that gives a layer its rows, the gather between them if there is one, and the layer.
/// Empty unless the part is made so, from bounds that depend on data.
static SmallVector<Operation *> stepsOf(Value part) {
  Operation *layer = part.getDefiningOp();
  if (!isa_and_nonnull<LinearOp, QuantizedLinearOp>(layer) || !part.hasOneUse() ||
      rankOf(part) != 2 || sizesOf(part)[1] == kDynamic)
    return {};
  SmallVector<Operation *> steps = {layer};
  Value rows = layer->getOperand(0);
  if (auto gather = rows.getDefiningOp<GatherOp>();
      gather && gather->hasOneUse() && gather.getAxis() == 0) {
    steps.insert(steps.begin(), gather);
    rows = gather.getIndices();
  }
  auto slice = rows.getDefiningOp<SliceOp>();
  auto end = slice ? slice.getEnds().getDefiningOp<ComputeShapeOp>() : nullptr;
  if (!end || llvm::none_of(end.getAxes(), [](int64_t axis) { return axis < 0; }))
    return {};
  steps.insert(steps.begin(), slice);
  return steps;
}

/// `joined`, followed by the layer's result if it has rows. `total` bounds the rows of the two.
static Value appendIfAny(GraphBuilder &b, Value joined, ArrayRef<Operation *> steps, Value total) {
  // Another product may share the slice.
  Value rows = b.builder.clone(*steps[0])->getResult(0);
  steps[1]->replaceUsesOfWith(steps[0]->getResult(0), rows);
  ShapeAnalysis types;
  Value hasRows = types.materialize(b, less(0, types.shapeOf(rows)[0]),
                                    tensorType(b.context(), DType::Bool, {}));
  Value part = steps.back()->getResult(0);
  auto branch = IfOp::create(b.builder, b.location, part.getType(), hasRows);
  const OpBuilder::InsertionGuard guard(b.builder);
  Block *taken = b.builder.createBlock(&branch.getThenRegion());
  for (Operation *step : steps.drop_front())
    step->moveBefore(taken, taken->end());
  YieldOp::create(
      b.builder, b.location,
      b.op<SliceOp>(b.concat({joined, part}, 0), b.shape(0), total, b.shape(1), IntList{0}));
  b.builder.createBlock(&branch.getElseRegion());
  YieldOp::create(b.builder, b.location, joined);
  return branch.getResult(0);
}

/// Whether a reshape only states the number of a matrix's rows.
static bool keepsColumns(ReshapeOp op) {
  const Shape from = sizesOf(op.getInput()), to = sizesOf(op.getResult());
  const std::optional<IntList> constant = constantInts(op.getShape());
  return from.size() == 2 && to.size() == 2 && from[1] == to[1] && !op.getZeroCopies() &&
         (!constant || constant->front() >= 0);
}

void skipEmptyParts(func::FuncOp function) {
  for (Operation *op : undelegatedOps(function)) {
    auto whole = dyn_cast<ReshapeOp>(op);
    auto concat = whole ? whole.getInput().getDefiningOp<ConcatOp>() : nullptr;
    if (!concat || !concat->hasOneUse() || concat.getAxis() != 0 || concat.getNumOperands() < 2 ||
        !keepsColumns(whole))
      continue;
    const auto parts = llvm::map_to_vector(concat.getInputs().drop_back(), stepsOf);
    if (llvm::any_of(parts, [](const auto &steps) { return steps.empty(); }))
      continue;
    OpBuilder builder(whole);
    GraphBuilder b(builder, concat.getLoc());
    ShapeAnalysis types;
    const std::optional<SmallVector<Dim>> sizes = types.elementsOf(whole.getShape());
    Value total = types.materialize(b, sizes->front());
    Value joined = b.op<ExpandOp>(b.scalarLike(concat, 0), b.shape({0, sizesOf(concat)[1]}));
    for (const auto &steps : parts)
      joined = appendIfAny(b, joined, steps, total);
    whole.getInputMutable().assign(b.concat({joined, concat.getInputs().back()}, 0));
    concat.erase();
  }
}

} // namespace mlir::model::pte
