#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/RegionKindInterface.h"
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
  const bool adopted = adoptAllConstants(root);
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setListener(listener).setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  // The driver would also fold and erase what belongs to a back end or to another dialect.
  auto isOurs = [](Operation *op) { return isa_and_nonnull<ModelDialect>(op->getDialect()); };
  const bool isAllOurs = !root->walk([&](Operation *op) {
                                return isa<ModuleOp, FunctionOpInterface, func::ReturnOp>(op) ||
                                               (isOurs(op) && !isa<DelegateOp>(op))
                                           ? WalkResult::advance()
                                           : WalkResult::interrupt();
                              })
                              .wasInterrupted();
  if (!isAllOurs)
    config.setScope(&root->getRegion(0)).setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  bool rewritten = false;
  if (failed(isAllOurs
                 ? applyPatternsGreedily(root, patterns, config, &rewritten)
                 : applyOpPatternsGreedily(llvm::filter_to_vector(undelegatedOps(root), isOurs),
                                           patterns, config, &rewritten)))
    return emitError(root->getLoc(), "the rewrite patterns did not converge");
  if (changed)
    *changed = adopted || rewritten;
  return success();
}

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa_and_nonnull<ModelDialect>(op->getDialect()) && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Whether each value is defined before its uses, as a graph region or dead code need not have it.
static bool isInOrder(Operation *root) {
  auto mayBeCyclic = [](Operation *op) {
    return llvm::any_of(op->getRegions(), [](Region &region) {
      return !region.empty() && (!region.hasOneBlock() || mayBeGraphRegion(region));
    });
  };
  std::optional<DominanceInfo> dominance;
  auto comesLater = [&](Operation *op, Value operand) {
    Operation *producer = operand.getDefiningOp();
    if (!producer || !mayBeCyclic(producer->getParentOp()))
      return false;
    if (Operation *user = producer->getBlock()->findAncestorOpInBlock(*op))
      return !producer->isBeforeInBlock(user);
    if (!dominance)
      dominance.emplace();
    return !dominance->isReachableFromEntry(producer->getBlock());
  };
  return !root->walk([&](Operation *op) {
                return llvm::any_of(op->getOperands(),
                                    [&](Value operand) { return comesLater(op, operand); })
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

/// Several passes may skip the same operators, and only the first says so.
static void skip(Operation *root, StringRef reason, bool &hasWarned) {
  root->walk([&](Operation *op) {
    if (!defOf(op) || op->hasAttr(kReasonAttr))
      return;
    op->setAttr(kReasonAttr, StringAttr::get(op->getContext(), reason));
    if (!std::exchange(hasWarned, true))
      emitWarning(op->getLoc()) << op->getName() << " is left as it is: " << reason;
  });
}

SmallVector<FunctionOpInterface> functionsOf(ModuleOp module) {
  SmallVector<FunctionOpInterface> functions;
  bool hasWarned = false;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (defOf(op))
      skip(op, "it is in no function-like operation", hasWarned);
    else if (function && !isInOrder(function))
      skip(op, "its function uses a value before it defines it", hasWarned);
    else if (function && !function.isExternal())
      functions.push_back(function);
    return function || isa<DelegateOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return functions;
}

LogicalResult forEachFunction(ModuleOp module,
                              function_ref<LogicalResult(FunctionOpInterface)> transform) {
  return success(llvm::all_of(functionsOf(module), [&](FunctionOpInterface function) {
    return succeeded(transform(function));
  }));
}

bool ownsSignature(FunctionOpInterface function) {
  return isa<func::FuncOp>(*function) && !function->hasAttr(kKeepSignatureAttr) &&
         SymbolTable::symbolKnownUseEmpty(function, function->getParentOp());
}

LogicalResult check(Location location, const Status &status) {
  return status.ok() ? success() : emitError(location, status.message());
}

} // namespace mlir::model
