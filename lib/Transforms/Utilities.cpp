#include "model-mlir/Transforms/Utilities.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::model {

LogicalResult applyPatterns(Operation *root, const FrozenRewritePatternSet &patterns,
                            RewriterBase::Listener *listener, bool *changed) {
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setListener(listener).setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  return succeeded(applyPatternsGreedily(root, patterns, config, changed))
             ? success()
             : emitError(root->getLoc(), "the rewrite patterns did not converge");
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa_and_nonnull<ModelDialect>(op->getDialect()) && isOpTriviallyDead(op))
      op->erase();
  });
}

LogicalResult forEachFunction(ModuleOp module,
                              function_ref<LogicalResult(func::FuncOp)> transform) {
  return failure(module
                     .walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
                       return function.isExternal() || succeeded(transform(function))
                                  ? WalkResult::skip()
                                  : WalkResult::interrupt();
                     })
                     .wasInterrupted());
}

llvm::MapVector<Attribute, SmallVector<Operation *>> usersByWeight(ModuleOp module) {
  llvm::MapVector<Attribute, SmallVector<Operation *>> users;
  module.walk([&](Operation *op) {
    if (isa<LinearOp, ConvOp>(op))
      if (auto weight = op->getOperand(1).getDefiningOp<ConstantOp>())
        users[weight.getValue()].push_back(op);
  });
  return users;
}

} // namespace mlir::model
