// A language model needs its last layer's result only for the last token. Where nothing but one
// slice of a result is used and the operator treats the rows alone, its operands are sliced
// instead.

#include "Methods.h"
#include "model-mlir/Transforms/FoldShapes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_PTEHOISTSLICES
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

/// The uses of a value if all are the same slice along one axis, and otherwise nothing.
SmallVector<SliceOp> equalSlices(Value value) {
  SmallVector<SliceOp> slices;
  for (Operation *user : value.getUsers()) {
    auto slice = dyn_cast<SliceOp>(user);
    if (!slice || slice.getAxes().size() != 1 || slice->getBlock() != value.getParentBlock() ||
        (!slices.empty() && (slice.getAxes() != slices[0].getAxes() ||
                             !llvm::equal(slice->getOperands(), slices[0]->getOperands()))))
      return {};
    slices.push_back(slice);
  }
  return slices;
}

/// A layer's rows are in its input and its residual, and a norm's in its input.
bool hasRows(OpOperand &use) {
  auto layer = dyn_cast<LayerOpInterface>(use.getOwner());
  return hasFlag(use.getOwner(), OpFlags::Elementwise) || use.getOperandNumber() == 0 ||
         (layer && llvm::any_of(layer.getResidualMutable(),
                                [&](OpOperand &residual) { return &residual == &use; }));
}

/// slice(op(x)) -> op(slice(x))
void hoist(Operation *op, ShapeAnalysis &analysis) {
  const bool isElementwise = hasFlag(op, OpFlags::Elementwise);
  if (!isElementwise && !isa<LinearOp, QuantizedLinearOp, LayerNormOp, RmsNormOp>(op))
    return;
  Value result = op->getResult(0);
  const SmallVector<SliceOp> slices = equalSlices(result);
  // Rounding per tensor looks at every row.
  auto quantized = dyn_cast<QuantizedLinearOp>(op);
  if (slices.empty() || (quantized && quantized.getRounding() == InputRounding::PerTensor))
    return;
  SliceOp slice =
      *llvm::min_element(slices, [](SliceOp a, SliceOp b) { return a->isBeforeInBlock(b); });
  const int64_t axis = slice.getAxes()[0], fromEnd = rankOf(result) - axis;
  const Dim size = analysis.shapeOf(result)[axis];
  if (fromEnd == 1 ||
      analysis.bounds(analysis.shapeOf(slice)[axis]).max > analysis.bounds(size).max / 2)
    return;

  SmallVector<Value> operands = op->getOperands();
  SmallVector<Value *> sliced;
  for (auto [use, operand] : llvm::zip(op->getOpOperands(), operands)) {
    if (!hasRows(use) || rankOf(operand) < fromEnd)
      continue;
    const Dim own = analysis.shapeOf(operand)[rankOf(operand) - fromEnd];
    if (analysis.areEqual(own, size))
      sliced.push_back(&operand);
    else if (!own.is(1))
      return;
  }

  IRRewriter rewriter(slice);
  GraphBuilder b(rewriter, op->getLoc());
  for (Value *operand : sliced)
    *operand = b.rebuild(slice, [&](SliceOp copy) {
      copy.getInputMutable().assign(*operand);
      copy.setAxes(rankOf(*operand) - fromEnd);
    });
  Value smaller = b.rebuildOn(op, operands);
  for (SliceOp each : slices) {
    analysis.transfer(each, smaller);
    analysis.forget(each);
    (void)replaceOp(rewriter, each, smaller);
  }
  analysis.forget(op);
  op->erase();
}

struct HoistSlices : impl::PteHoistSlicesBase<HoistSlices> {
  void runOnOperation() override {
    for (func::FuncOp function : singleBlockFunctions(getOperation()))
      run(function);
  }

  static void run(func::FuncOp function) {
    hoistShapeReads(function);
    ShapeAnalysis analysis(function, {.learn = false});
    const auto ops =
        llvm::filter_to_vector(undelegatedOps(function), std::not_fn(llvm::IsaPred<SliceOp>));
    for (Operation *op : llvm::reverse(ops))
      hoist(op, analysis);
  }
};

} // namespace
} // namespace mlir::model::pte
