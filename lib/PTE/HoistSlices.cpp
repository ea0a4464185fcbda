// A language model needs its last layer's result only for the last token. Where nothing but one
// slice of a result is used and the operator treats the rows alone, its operands are sliced
// instead.

#include "PassList.h"
#include "model-mlir/Transforms/Utilities.h"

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

void hoist(Operation *op, ShapeAnalysis &analysis) {
  const bool isElementwise = hasFlag(op, OpFlags::Elementwise);
  if (!isElementwise && !isa<LinearOp, QuantizedLinearOp, LayerNormOp, RmsNormOp>(op))
    return;
  Value result = op->getResult(0);
  const SmallVector<SliceOp> slices = equalSlices(result);
  // Rounding per tensor looks at every row.
  auto rounding = op->getAttrOfType<StringAttr>("rounding");
  if (slices.empty() || (rounding && rounding == "per_tensor"))
    return;
  SliceOp slice =
      *llvm::min_element(slices, [](SliceOp a, SliceOp b) { return a->isBeforeInBlock(b); });
  const int64_t axis = slice.getAxes()[0], fromEnd = rankOf(result) - axis;
  const Dim size = analysis.shapeOf(result)[axis];
  if (fromEnd == 1 ||
      analysis.bounds(analysis.shapeOf(slice)[axis]).max > analysis.bounds(size).max / 2)
    return;

  SmallVector<Value> operands = OpInfo(op).operands;
  SmallVector<Value *> sliced;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    // A layer's rows are in its input and its residual. The others have a row only if elementwise.
    if (!operand || rankOf(operand) < fromEnd || (!isElementwise && index != 0 && index != 3))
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
    *operand = b.rebuild(slice, {*operand, slice.getStarts(), slice.getEnds(), slice.getSteps()},
                         {{"axes", IntList{rankOf(*operand) - fromEnd}}})
                   ->getResult(0);
  Value smaller = b.rebuild(op, operands)->getResult(0);
  for (SliceOp each : slices) {
    analysis.transfer(each, smaller);
    analysis.forget(each);
    (void)replaceOp(rewriter, each, smaller);
  }
  analysis.forget(op);
  op->erase();
}

struct HoistSlices : FunctionwisePass<HoistSlices> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HoistSlices)
  static constexpr StringLiteral kName = "pte-hoist-slices",
                                 kSummary = "Computes only the rows of a result that are used";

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

std::unique_ptr<Pass> createHoistSlices() { return std::make_unique<HoistSlices>(); }

} // namespace mlir::model::pte
