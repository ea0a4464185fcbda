#include "Fusion/Fusion.h"
#include "model-mlir/Transforms/FoldShapes.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::model {
#define GEN_PASS_DEF_FUSETRANSFORMERS
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

/// Keeps the analysis true while patterns rewrite.
struct AnalysisUpdater : RewriterBase::Listener {
  explicit AnalysisUpdater(ShapeAnalysis &analysis) : analysis(analysis) {}
  void notifyOperationErased(Operation *op) override { analysis.forget(op); }

  ShapeAnalysis &analysis;
};

LogicalResult fuse(FunctionOpInterface function) {
  const bool mayAttend =
      function
          .walk([](SoftmaxOp softmax) {
            return llvm::any_of(softmax->getUsers(), llvm::IsaPred<MatmulOp, WhereOp>)
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          })
          .wasInterrupted();
  if (failed(foldShapes(function, mayAttend)))
    return failure();
  ShapeAnalysis analysis(function, {.learn = false});
  AnalysisUpdater updater(analysis);
  RewritePatternSet patterns(function.getContext());
  for (auto *populate : {populateActivationFusions, populateNormFusions, populateRotaryFusions,
                         populateAttentionFusions, populateAttentionKeyFusions})
    populate(patterns, analysis);
  bool changed = false;
  if (failed(applyPatterns(function, std::move(patterns), &updater, &changed)))
    return failure();
  return changed ? foldShapes(function) : success();
}

struct FuseTransformers : impl::FuseTransformersBase<FuseTransformers> {
  void runOnOperation() override {
    if (failed(forEachFunction(getOperation(), fuse)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::model
