#include "model-mlir/Transforms/Guards.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SCCIterator.h"

namespace mlir::model {
#define GEN_PASS_DEF_INLINEMODELCALLS
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

bool holdsOnlyOurs(func::FuncOp function) {
  auto isForeign = [&](Operation *op) {
    return op == function || isa<func::ReturnOp>(op) || op->hasTrait<OpTrait::ConstantLike>() ||
                   isa_and_nonnull<ModelDialect>(op->getDialect())
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return function.getBody().hasOneBlock() && !function.walk(isForeign).wasInterrupted();
}

void inlineCall(func::CallOp call, func::FuncOp callee) {
  IRRewriter rewriter(call);
  GraphBuilder b(rewriter, call.getLoc());
  buildGuards(b, callee, call.getOperands());
  IRMapping copies;
  copies.map(callee.getArguments(), call.getOperands());
  for (Operation &op : callee.front().without_terminator())
    rewriter.clone(op, copies);
  rewriter.replaceOp(call, llvm::map_to_vector(callee.front().back().getOperands(),
                                               [&](Value value) { return copies.lookup(value); }));
}

struct InlineModelCalls : impl::InlineModelCallsBase<InlineModelCalls> {
  void runOnOperation() override {
    if (!getOperation().walk([](func::CallOp) { return WalkResult::interrupt(); }).wasInterrupted())
      return;
    SymbolTableCollection symbols;
    llvm::SetVector<func::FuncOp> inlined;
    // Callees come before their callers, so a callee that still has a call is not one to inline.
    const CallGraph &graph = getAnalysis<CallGraph>();
    for (auto component = llvm::scc_begin(&graph); !component.isAtEnd(); ++component) {
      for (const CallGraphNode *node : *component) {
        if (node->isExternal())
          continue;
        node->getCallableRegion()->walk([&](func::CallOp call) {
          auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
          if (callee && holdsOnlyOurs(callee)) {
            inlineCall(call, callee);
            inlined.insert(callee);
          }
        });
      }
    }
    for (func::FuncOp callee : inlined)
      if (callee.isPrivate() && callee.symbolKnownUseEmpty(callee->getParentOp()))
        callee.erase();
  }
};

} // namespace
} // namespace mlir::model
