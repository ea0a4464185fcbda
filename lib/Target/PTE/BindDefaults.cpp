#include "Methods.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_PTEBINDDEFAULTS
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

struct BindDefaults : impl::PteBindDefaultsBase<BindDefaults> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (func::FuncOp function : singleBlockFunctions(getOperation())) {
      llvm::BitVector bound(function.getNumArguments());
      for (BlockArgument argument : function.getArguments()) {
        auto elements =
            function.getArgAttrOfType<ElementsAttr>(argument.getArgNumber(), kDefaultAttr);
        if (!elements || !ownsSignature(function))
          continue;
        rewriter.setInsertionPointToStart(&function.front());
        Value value = GraphBuilder(rewriter, argument.getLoc()).constant(elements);
        if (value.getType() != argument.getType())
          value = RefineOp::create(rewriter, argument.getLoc(), argument.getType(), value);
        argument.replaceAllUsesWith(value);
        bound.set(argument.getArgNumber());
      }
      if (bound.any() && failed(function.eraseArguments(bound)))
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::model::pte
