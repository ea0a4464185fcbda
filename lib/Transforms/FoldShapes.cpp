#include "model-mlir/Transforms/FoldShapes.h"
#include "model-mlir/Transforms/FoldConstants.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::model {
#define GEN_PASS_DEF_FOLDSHAPES
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

/// Rewrites a function by what one run of the analysis proves.
class ShapeFolder {
public:
  ShapeFolder(FunctionOpInterface function, ShapeAnalysis::Options options, bool ownsSignature)
      : function(function), analysis(function, options), rewriter(function.getContext()),
        ownsSignature(ownsSignature) {}

  /// Gives whether anything changed.
  FailureOr<bool> run() {
    for (const auto &[op, message] : analysis.failures())
      if (op->getBlock() == &function.front())
        return emitError(op->getLoc())
               << op->getName().stripDialect() << " can never succeed: " << message;
    changed = analysis.recordAssumptions();
    foldHostDims();
    forOps<ForwardIterator>([&](Operation *op) { refineTypes(op); });
    // Backwards, so that a chain of shape arithmetic dies before its links are looked at.
    forOps<ReverseIterator>([&](Operation *op) {
      if (isOpTriviallyDead(op))
        erase(op);
      else if (defOf(op) && op->getNumResults() == 1 && !foldElements(op) && !foldIdentity(op))
        simplifyReshape(op);
    });
    return changed;
  }

  void hoistShapeReads() {
    forOps<ReverseIterator>([&](Operation *op) {
      if (isa<ComputeShapeOp>(op))
        foldElements(op);
    });
  }

private:
  /// Visits the dialect's operators that the analysis covers. Those made meanwhile are not visited.
  template <typename Order> void forOps(function_ref<void(Operation *)> visit) {
    SmallVector<Operation *> ops;
    function->walk<WalkOrder::PostOrder, Order>([&](Operation *op) {
      if (!isa<DelegateOp>(op->getParentOp()) && isa_and_nonnull<ModelDialect>(op->getDialect()))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      rewriter.setInsertionPoint(op);
      visit(op);
    }
  }

  void erase(Operation *op) {
    analysis.forget(op);
    rewriter.eraseOp(op);
  }

  bool replace(Operation *op, Value replacement) {
    replaceValue(rewriter, op->getResult(0), replacement);
    erase(op);
    return changed = true;
  }

  void refineTypes(Operation *op) {
    // In a branch that is never taken, the proven sizes may contradict each other.
    if (!analysis.failures().empty() && op->getBlock() != &function.front())
      return;
    for (Value result : op->getResults()) {
      Type type = analysis.refinedType(result);
      auto accepts = [&](Operation *user) {
        return isa_and_nonnull<ModelDialect>(user->getDialect()) ||
               (isa<func::ReturnOp>(user) && user->getParentOp() == function && ownsSignature);
      };
      if (type == result.getType() || !llvm::all_of(result.getUsers(), accepts))
        continue;
      result.setType(type);
      changed = true;
    }
  }

  /// tensor.dim(op(x)) -> a constant, tensor.dim(x), or an expression of such
  void foldHostDims() {
    SmallVector<tensor::DimOp> reads;
    function->walk([&](tensor::DimOp read) {
      if (defOf(read.getSource().getDefiningOp()))
        reads.push_back(read);
    });
    for (tensor::DimOp read : reads) {
      const std::optional<int64_t> axis = read.getConstantIndex();
      const Dims sizes = analysis.shapeOf(read.getSource());
      if (!axis || uint64_t(*axis) >= sizes.size() ||
          analysis.dependsOn(sizes[*axis], read.getSource()))
        continue;
      rewriter.setInsertionPoint(read);
      GraphBuilder b(rewriter, read.getLoc());
      analysis.forget(read);
      rewriter.replaceOp(read, analysis.materializeIndex(b, sizes[*axis]));
      changed = true;
    }
  }

  /// Arithmetic on sizes -> a constant, or one compute_shape
  bool foldElements(Operation *op) {
    Value result = op->getResult(0);
    std::optional<SmallVector<Dim>> elements = analysis.elementsOf(result);
    if (!elements || analysis.dependsOn(*elements, result))
      return false;
    if (auto computeShape = dyn_cast<ComputeShapeOp>(op);
        computeShape && analysis.isMaterialized(computeShape, *elements))
      return true;
    GraphBuilder b(rewriter, op->getLoc());
    return replace(op, analysis.materialize(b, *elements, analysis.refinedType(result)));
  }

  bool allElements(Value value, function_ref<bool(Dim)> test) {
    std::optional<SmallVector<Dim>> elements = analysis.elementsOf(value);
    return elements && llvm::all_of(*elements, test);
  }

  /// Whether the result has the input's elements in their order, given that it has as many.
  bool keepsOrder(Operation *op) {
    if (auto slice = dyn_cast<SliceOp>(op))
      return allElements(slice.getSteps(), [&](Dim step) { return analysis.bounds(step).min > 0; });
    if (auto pad = dyn_cast<PadOp>(op))
      return allElements(pad.getPads(), [](Dim amount) { return amount.is(0); });
    return isa<ReshapeOp, SqueezeOp, UnsqueezeOp, ExpandOp, TileOp>(op);
  }

  /// reshape, expand, tile, slice or pad(x) -> x, where the shape stays
  bool foldIdentity(Operation *op) {
    if (!keepsOrder(op))
      return false;
    for (Value source = op->getOperand(0);; source = source.getDefiningOp()->getOperand(0)) {
      if (analysis.haveEqualShapes(source, op->getResult(0)))
        return replace(op, source);
      if (!hasFlag(op, OpFlags::View) ||
          !isa_and_nonnull<ReshapeOp, SqueezeOp, UnsqueezeOp>(source.getDefiningOp()))
        return false;
    }
  }

  bool movesOnlyOnes(PermuteOp op) {
    const Dims from = analysis.shapeOf(op.getInput());
    return llvm::is_sorted(
        llvm::filter_to_vector(op.getPerm(), [&](int64_t axis) { return !from[axis].is(1); }));
  }

  /// reshape(x, s) or a permute of axes of size 1 -> reshape(x, the proven sizes)
  /// Spells out a reshape's sizes, or leaves one to be inferred if that makes the rest constant.
  void simplifyReshape(Operation *op) {
    auto reshape = dyn_cast<ReshapeOp>(op);
    if (!reshape && !(isa<PermuteOp>(op) && movesOnlyOnes(cast<PermuteOp>(op))))
      return;
    Dims sizes = analysis.shapeOf(op->getResult(0));
    const ArrayRef<Dim> list(sizes.begin(), sizes.end());
    if (analysis.dependsOn(list, op->getResult(0)) ||
        !analysis.areEqual(product(sizes), product(analysis.shapeOf(op->getOperand(0)))))
      return;
    if (llvm::count_if(list, std::mem_fn(&Dim::isSymbolic)) == 1 &&
        llvm::none_of(list, [](Dim dim) { return dim.is(0); }))
      *llvm::find_if(sizes, std::mem_fn(&Dim::isSymbolic)) = -1;
    if (reshape && !reshape.getZeroCopies()) {
      std::optional<SmallVector<Dim>> current = analysis.elementsOf(reshape.getShape());
      if (current && llvm::equal(*current, list, [](Dim a, Dim b) { return a.is(b); }))
        return;
    }
    GraphBuilder b(rewriter, op->getLoc());
    replace(op, b.op<ReshapeOp>(op->getOperand(0), analysis.materialize(b, list)));
  }

  FunctionOpInterface function;
  ShapeAnalysis analysis;
  IRRewriter rewriter;
  const bool ownsSignature;
  bool changed = false;
};

/// An assumption says nothing once one of its dimensions has gone with its argument.
void dropVoidAssumptions(FunctionOpInterface function) {
  if (!function->hasAttr(kAssumeAttr))
    return;
  const SmallVector<AssumeAttr> kept = assumptionsOf(function);
  if (kept.empty())
    function->removeAttr(kAssumeAttr);
  else
    function->setAttr(kAssumeAttr,
                      ArrayAttr::get(function.getContext(), llvm::to_vector_of<Attribute>(kept)));
}

} // namespace

void hoistShapeReads(FunctionOpInterface function) {
  ShapeFolder(function, {.learn = false}, /*ownsSignature=*/false).hoistShapeReads();
}

/// MLIR's own elimination of common subexpressions would touch other dialects' operators too.
static bool mergeEqualOps(FunctionOpInterface function) {
  using Equivalence = OperationEquivalence;
  std::unordered_map<size_t, SmallVector<Operation *, 1>> seen;
  bool merged = false;
  for (Operation *op : undelegatedOps(function)) {
    if (!isa_and_nonnull<ModelDialect>(op->getDialect()) || op->getNumRegions() > 0 ||
        op->getNumResults() == 0 || !isMemoryEffectFree(op))
      continue;
    auto &alike =
        seen[Equivalence::computeHash(op, Equivalence::directHashValue,
                                      Equivalence::ignoreHashValue, Equivalence::IgnoreLocations)];
    auto *earlier = llvm::find_if(alike, [&](Operation *other) {
      return other->getBlock()->findAncestorOpInBlock(*op) &&
             other->getParentWithTrait<OpTrait::IsIsolatedFromAbove>() ==
                 op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>() &&
             Equivalence::isEquivalentTo(other, op, Equivalence::exactValueMatch, nullptr,
                                         Equivalence::IgnoreLocations);
    });
    if (earlier == alike.end()) {
      alike.push_back(op);
    } else {
      op->replaceAllUsesWith(*earlier);
      op->erase();
      merged = true;
    }
  }
  return merged;
}

LogicalResult foldShapes(FunctionOpInterface function, bool assumeNonEmpty) {
  // Each round is complete and correct. More are needed only where sizes depend on folded floats.
  constexpr int kMaxRounds = 64;
  MLIRContext *context = function.getContext();
  RewritePatternSet owning(context);
  context->getLoadedDialect<ModelDialect>()->getCanonicalizationPatterns(owning);
  const FrozenRewritePatternSet patterns(std::move(owning));
  eraseDeadOps(function);
  dropVoidAssumptions(function);
  // Assumptions are checked where a method is entered, and a call may be inlined before that.
  const bool isOwned = ownsSignature(function), mayAssume = isOwned && function.isPublic();
  auto terminator = isOwned && function.getFunctionBody().hasOneBlock()
                        ? dyn_cast<func::ReturnOp>(function.front().back())
                        : nullptr;
  for (int round = 0; round < kMaxRounds; ++round) {
    FailureOr<bool> folded =
        ShapeFolder(function, {mayAssume, assumeNonEmpty}, bool(terminator)).run();
    if (terminator)
      function.setType(
          function.cloneTypeWith(function.getArgumentTypes(), terminator.getOperandTypes()));
    bool canonicalized = false;
    if (failed(folded) || failed(applyPatterns(function, patterns, nullptr, &canonicalized)))
      return failure();
    const bool merged = mergeEqualOps(function);
    if (!foldConstants(function) && !*folded && !canonicalized && !merged)
      break;
  }
  return success();
}

namespace {
struct FoldShapes : impl::FoldShapesBase<FoldShapes> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachFunction(getOperation(), [&](FunctionOpInterface function) {
          if (keepSignatures)
            function->setAttr(kKeepSignatureAttr, UnitAttr::get(&getContext()));
          return foldShapes(function);
        })))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::model
