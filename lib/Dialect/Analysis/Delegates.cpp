#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model {

void visitThroughDelegates(ShapeAnalysis &analysis, Region &outer) {
  for (Operation &op : outer.getOps()) {
    analysis.forget(&op);
    if (auto delegate = dyn_cast<DelegateOp>(op)) {
      Block &body = delegate.getBody().front();
      for (auto [input, argument] : llvm::zip(delegate.getInputs(), body.getArguments()))
        analysis.transfer(input, argument);
      visitThroughDelegates(analysis, delegate.getBody());
      for (auto [value, result] : llvm::zip(body.back().getOperands(), delegate.getResults()))
        analysis.transfer(value, result);
    } else if (op.getNumRegions() > 0) {
      for (Region &region : op.getRegions())
        visitThroughDelegates(analysis, region);
      auto branch = dyn_cast<IfOp>(op);
      if (!branch)
        continue;
      for (auto [first, second, result] :
           llvm::zip(branch.getThenRegion().front().back().getOperands(),
                     branch.getElseRegion().front().back().getOperands(), op.getResults()))
        if (analysis.haveEqualShapes(first, second))
          analysis.transfer(first, result);
    } else {
      analysis.visit(&op);
    }
  }
}

} // namespace mlir::model
