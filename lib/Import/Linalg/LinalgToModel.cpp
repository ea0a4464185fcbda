#include "LoopNest.h"
#include "model-mlir/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"

namespace mlir::model {
#define GEN_PASS_DEF_CONVERTLINALGTOMODEL
#include "model-mlir/Conversion/Passes.h.inc"

namespace {

bool hasOurTypes(Operation *op) {
  auto isOurs = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return !isa<ShapedType>(type) || (isModelType(type) && !tensor.getEncoding());
  };
  return op->getNumResults() == 1 && isModelType(op->getResult(0).getType()) &&
         isOurs(op->getResult(0).getType()) && llvm::all_of(op->getOperandTypes(), isOurs);
}

bool touchesFloats(Operation *op) {
  return llvm::any_of(op->getOperandTypes(),
                      [](Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); });
}

/// These are converted only beside our operators, since a host's own may want them as they are.
bool onlyMoves(Operation *op) {
  return isa<linalg::FillOp, tensor::CastOp, tensor::CollapseShapeOp, tensor::ConcatOp,
             tensor::ExpandShapeOp, tensor::ExtractSliceOp, tensor::PadOp>(op);
}

bool isBesideOurs(Operation *op) {
  auto isOurs = [](Operation *other) { return defOf(other) && !isa<ComputeShapeOp>(other); };
  return llvm::any_of(op->getUsers(), isOurs) ||
         (!op->use_empty() &&
          llvm::any_of(op->getOperands(), [&](Value x) { return isOurs(x.getDefiningOp()); }));
}

Value build(RewriterBase &rewriter, Operation *op) {
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return GraphBuilder(rewriter, op->getLoc())
        .op<SoftmaxOp>(softmax.getInput(), int64_t(softmax.getDimension()));
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    raising::LoopNest nest(rewriter, structured);
    const Value value = nest.raise();
    return nest.hasFailed ? Value() : value;
  }
  raising::HostBuilder b(rewriter, op);
  const Value value = raising::raiseTensorOp(b, op);
  return b.hasFailed ? Value() : value;
}

struct ConvertLinalgToModel : impl::ConvertLinalgToModelBase<ConvertLinalgToModel> {
  bool convert(Operation *op) {
    IRRewriter rewriter(op);
    Operation *before = op->getPrevNode();
    const Value value = build(rewriter, op);
    bool isValid = value && areCompatible(value.getType(), op->getResult(0).getType());
    auto made = [&] {
      return llvm::make_range(before ? ++before->getIterator() : op->getBlock()->begin(),
                              op->getIterator());
    };
    const ScopedDiagnosticHandler quiet(&getContext(), [](Diagnostic &) {});
    for (Operation &fresh : made())
      isValid = isValid && succeeded(fresh.getName().verifyInvariants(&fresh));
    if (!isValid) {
      while (op->getPrevNode() != before)
        op->getPrevNode()->erase();
      return false;
    }
    mayBeDead.insert_range(llvm::make_pointer_range(made()));
    replaceValue(rewriter, op->getResult(0), value);
    erase(op);
    return true;
  }

  /// What only fed an operation goes after it, such as the tensor.empty of its result.
  void erase(Operation *op) {
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        mayBeDead.insert(operand.getDefiningOp());
    });
    op->walk([&](Operation *inner) { mayBeDead.erase(inner); });
    op->erase();
  }

  template <typename Order> bool convertMoves() {
    bool changed = false;
    getOperation()->walk<WalkOrder::PostOrder, Order>([&](Operation *op) {
      if (mayBeDead.contains(op) && isOpTriviallyDead(op))
        erase(op);
      else if (onlyMoves(op) && hasOurTypes(op) && isBesideOurs(op))
        changed |= convert(op);
    });
    return changed;
  }

  void runOnOperation() override {
    if (!getContext().getLoadedDialect<linalg::LinalgDialect>())
      return;
    mayBeDead.clear();
    getOperation().walk([&](Operation *op) {
      if (isa<linalg::LinalgOp, linalg::SoftmaxOp>(op) && !onlyMoves(op) && hasOurTypes(op) &&
          touchesFloats(op))
        convert(op);
    });
    for (bool changed = !mayBeDead.empty(); changed;) {
      changed = convertMoves<ReverseIterator>();
      changed |= convertMoves<ForwardIterator>();
    }
  }

  DenseSet<Operation *> mayBeDead;
};

} // namespace
} // namespace mlir::model
