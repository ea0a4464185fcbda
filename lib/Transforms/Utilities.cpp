#include "model-mlir/Transforms/Utilities.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::model {

SmallVector<Operation *> undelegatedOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op != root && !isa<DelegateOp>(op->getParentOp()))
      ops.push_back(op);
  });
  return ops;
}

LogicalResult applyPatterns(Operation *root, const FrozenRewritePatternSet &patterns,
                            RewriterBase::Listener *listener, bool *changed) {
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setListener(listener).setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  const bool hasDelegates =
      root->walk([](DelegateOp) { return WalkResult::interrupt(); }).wasInterrupted();
  return succeeded(hasDelegates
                       ? applyOpPatternsGreedily(undelegatedOps(root), patterns,
                                                 config.setScope(&root->getRegion(0)), changed)
                       : applyPatternsGreedily(root, patterns, config, changed))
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
