#include "model-mlir/Transforms/Rewriting.h"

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
  // The driver would also fold and erase what belongs to a back end or to another dialect.
  auto isOurs = [](Operation *op) { return isa_and_nonnull<ModelDialect>(op->getDialect()); };
  const bool isAllOurs = !root->walk([&](Operation *op) {
                                return isa<ModuleOp, func::FuncOp, func::ReturnOp>(op) ||
                                               (isOurs(op) && !isa<DelegateOp>(op))
                                           ? WalkResult::advance()
                                           : WalkResult::interrupt();
                              })
                              .wasInterrupted();
  if (!isAllOurs)
    config.setScope(&root->getRegion(0)).setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  return succeeded(isAllOurs ? applyPatternsGreedily(root, patterns, config, changed)
                             : applyOpPatternsGreedily(
                                   llvm::filter_to_vector(undelegatedOps(root), isOurs), patterns,
                                   config, changed))
             ? success()
             : emitError(root->getLoc(), "the rewrite patterns did not converge");
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa_and_nonnull<ModelDialect>(op->getDialect()) && isOpTriviallyDead(op))
      op->erase();
  });
}

SmallVector<func::FuncOp> functionsOf(ModuleOp module) {
  SmallVector<func::FuncOp> functions;
  module.walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (!function.isExternal())
      functions.push_back(function);
    return WalkResult::skip();
  });
  return functions;
}

LogicalResult forEachFunction(ModuleOp module,
                              function_ref<LogicalResult(func::FuncOp)> transform) {
  return success(llvm::all_of(
      functionsOf(module), [&](func::FuncOp function) { return succeeded(transform(function)); }));
}

LogicalResult check(Location location, const Status &status) {
  return status.ok() ? success() : emitError(location, status.message());
}

} // namespace mlir::model
