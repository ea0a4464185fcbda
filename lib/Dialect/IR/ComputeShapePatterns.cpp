#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"
#include "model-mlir/Dialect/Patterns.h"

namespace mlir::model {
namespace {

bool isShapeSource(Value value) {
  return isConstant(value) || value.getDefiningOp<ComputeShapeOp>();
}

/// Whether a compute_shape reads something that it could know, or reads it twice or for nothing.
bool canSimplify(ComputeShapeOp op) {
  llvm::SmallDenseSet<std::pair<Value, int64_t>> seen;
  for (auto [input, axis] : llvm::zip(op.getInputs(), op.getAxes()))
    if ((axis < 0 ? isShapeSource(input) : sizesOf(input)[axis] != kDynamic) ||
        !seen.insert({input, axis}).second)
      return true;
  return op.getInputs().empty();
}

/// compute_shape[d0] * 4 + 1 -> compute_shape[d0 * 4 + 1]
/// An operator on integers that all come from compute_shape or constants is itself a compute_shape.
struct FormComputeShape : OpInterfaceRewritePattern<ShapeRuleOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ShapeRuleOpInterface op, PatternRewriter &rewriter) const override {
    if (op->getNumResults() != 1 || !ShapeAnalysis::tracksElements(op->getResult(0).getType()))
      return rewriter.notifyMatchFailure(op, "the result is no small list of integers");
    auto computeShape = dyn_cast<ComputeShapeOp>(*op);
    if (computeShape ? !canSimplify(computeShape) : !llvm::all_of(op->getOperands(), isShapeSource))
      return rewriter.notifyMatchFailure(op, "there is nothing to merge");
    ShapeAnalysis analysis;
    for (Value operand : op->getOperands())
      if (isShapeSource(operand) && (!computeShape || isa<ShapeType>(operand.getType())))
        analysis.visit(operand.getDefiningOp());
    analysis.visit(op);
    Value result = op->getResult(0);
    std::optional<SmallVector<Dim>> elements = analysis.elementsOf(result);
    if (!elements || analysis.dependsOn(*elements, result) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return isShapeSource(operand) && analysis.dependsOn(*elements, operand);
        }))
      return rewriter.notifyMatchFailure(op, "the expression is unknown or too large");
    GraphBuilder b(rewriter, op->getLoc());
    return replaceOp(rewriter, op, analysis.materialize(b, *elements, result.getType()));
  }
};

} // namespace

void populateComputeShapePatterns(RewritePatternSet &patterns) {
  patterns.add<FormComputeShape>(patterns.getContext());
}

} // namespace mlir::model
