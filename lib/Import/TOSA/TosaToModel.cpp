#include "TosaBuilder.h"
#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/Dialect/GraphBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace mlir::model {
#define GEN_PASS_DEF_CONVERTTOSATOMODEL
#include "model-mlir/Conversion/Passes.h.inc"

namespace {

bool isFloatTensor(Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); }

/// Besides the operators on floats, those that combine the masks that they give.
bool isCandidate(Operation *op) {
  auto isMask = [](Value value) {
    return getElementTypeOrSelf(value).isInteger(1) && defOf(value.getDefiningOp());
  };
  auto isReadable = [](Value value) {
    return isModelType(value.getType()) || value.getDefiningOp<tosa::ConstShapeOp>();
  };
  return op->getNumResults() > 0 && op->getNumRegions() == 0 &&
         llvm::all_of(op->getOperands(), isReadable) &&
         llvm::all_of(op->getResultTypes(), isModelType) &&
         (llvm::any_of(op->getOperandTypes(), isFloatTensor) ||
          llvm::any_of(op->getResultTypes(), isFloatTensor) ||
          (isa<tosa::LogicalAndOp, tosa::LogicalNotOp, tosa::LogicalOrOp, tosa::LogicalXorOp>(op) &&
           llvm::any_of(op->getOperands(), isMask)));
}

void convert(Operation *op) {
  IRRewriter rewriter(op);
  Operation *before = op->getPrevNode();
  FailureOr<SmallVector<Value>> results = buildForTosa(rewriter, op);
  if (failed(results)) {
    while (op->getPrevNode() != before)
      op->getPrevNode()->erase();
    return;
  }
  for (auto [old, replacement] : llvm::zip(op->getResults(), *results))
    replaceValue(rewriter, old, replacement);
  llvm::SmallSetVector<Operation *, 4> constants;
  for (Value operand : op->getOperands())
    if (Operation *producer = operand.getDefiningOp();
        producer && producer->hasTrait<OpTrait::ConstantLike>())
      constants.insert(producer);
  op->erase();
  for (Operation *constant : constants)
    if (constant->use_empty())
      constant->erase();
}

struct ConvertTosaToModel : impl::ConvertTosaToModelBase<ConvertTosaToModel> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa_and_nonnull<tosa::TosaDialect>(op->getDialect()) && isCandidate(op))
        convert(op);
    });
  }
};

} // namespace
} // namespace mlir::model
