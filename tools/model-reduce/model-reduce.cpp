// MLIR's reducer, with the dialects and the passes of model-opt.

#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/Pipelines/Pipelines.h"

#include "mlir/Reducer/ReductionPatternInterface.h"
#include "mlir/Tools/mlir-reduce/MlirReduceMain.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::model;

namespace {

/// op(x) -> x, where the types agree
/// By itself the reducer only erases, and in a model nearly every result is used.
struct Bypass : OpInterfaceRewritePattern<ShapeRuleOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ShapeRuleOpInterface op, PatternRewriter &rewriter) const override {
    for (Value operand : op->getOperands()) {
      if (op->getNumResults() == 1 && operand.getType() == op->getResult(0).getType()) {
        rewriter.replaceOp(op, operand);
        return success();
      }
    }
    return rewriter.notifyMatchFailure(op, "no operand has the result's type");
  }
};

struct Reductions : DialectReductionPatternInterface {
  explicit Reductions(Dialect *dialect) : DialectReductionPatternInterface(dialect) {}

  void populateReductionPatterns(RewritePatternSet &patterns) const override {
    patterns.add<Bypass>(getContext());
  }
};

} // namespace

int main(int argc, char **argv) {
  registerTransformsPasses();
  registerPassesAndPipelines();
  DialectRegistry registry;
  registerInputDialects(registry);
  registry.addExtension(
      +[](MLIRContext *, ModelDialect *dialect) { dialect->addInterfaces<Reductions>(); });
  MLIRContext context(registry);
  return failed(mlirReduceMain(argc, argv, context));
}
