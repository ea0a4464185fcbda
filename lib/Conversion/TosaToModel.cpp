#include "model-mlir/Conversion/TosaToModel.h"
#include "TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace mlir::model {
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

TosaModes modesOf(Operation *op) {
  auto nan = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  auto resize = dyn_cast<tosa::ResizeOp>(op);
  return {nan && nan.getValue() == tosa::NanPropagationMode::IGNORE,
          resize && resize.getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR};
}

void convert(Operation *op) {
  IRRewriter rewriter(op);
  Operation *before = op->getPrevNode();
  FailureOr<SmallVector<Value>> results = TosaBuilder(rewriter, op, modesOf(op)).convert();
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

struct ConvertTosaToModel : PassWrapper<ConvertTosaToModel, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConvertTosaToModel)

  StringRef getArgument() const override { return "convert-tosa-to-model"; }
  StringRef getDescription() const override {
    return "Converts TOSA's floating-point operators, and leaves the rest in place";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ModelDialect>();
  }

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa_and_nonnull<tosa::TosaDialect>(op->getDialect()) && isCandidate(op))
        convert(op);
    });
  }
};

} // namespace

std::unique_ptr<Pass> createConvertTosaToModel() { return std::make_unique<ConvertTosaToModel>(); }
void registerConvertTosaToModel() { registerPass(createConvertTosaToModel); }

} // namespace mlir::model
