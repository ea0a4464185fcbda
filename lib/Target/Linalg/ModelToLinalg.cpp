#include "Lowering.h"
#include "model-mlir/Lowering/Passes.h"
#include "model-mlir/Transforms/Guards.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model {
#define GEN_PASS_DEF_CONVERTMODELTOLINALG
#include "model-mlir/Lowering/Passes.h.inc"

namespace {

DictionaryAttr withoutOurs(DictionaryAttr attributes) {
  if (!attributes)
    return attributes;
  return DictionaryAttr::get(attributes.getContext(),
                             llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
                               return !isa_and_nonnull<ModelDialect>(attribute.getNameDialect());
                             }));
}

/// A tool that lacks our dialect could not read them.
void dropOurAttributes(Operation *op) {
  if (!isa_and_nonnull<ModelDialect>(op->getDialect()))
    op->setDiscardableAttrs(withoutOurs(op->getDiscardableAttrDictionary()));
  auto function = dyn_cast<FunctionOpInterface>(op);
  for (unsigned i = 0; function && i < function.getNumArguments(); ++i)
    function.setArgAttrs(i, withoutOurs(function.getArgAttrDict(i)));
  for (unsigned i = 0; function && i < function.getNumResults(); ++i)
    function.setResultAttrs(i, withoutOurs(function.getResultAttrDict(i)));
}

bool isLeft(Operation *op) {
  return isa_and_nonnull<ModelDialect>(op->getDialect()) && !isa<DelegateOp>(op);
}

bool givesShape(Operation *op) {
  return llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapeType>);
}

struct ConvertModelToLinalg : impl::ConvertModelToLinalgBase<ConvertModelToLinalg> {
  void lower(FunctionOpInterface function) {
    Expander::run(function, lowering::decompose,
                  [&](Operation *op, const Twine &reason) { reasons[op] = reason.str(); });
    OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
    GraphBuilder b(builder, function.getLoc());
    buildGuards(b, function, function.getArguments());
    lowering::Lowering::run(function);
  }

  LogicalResult reportLeftovers() {
    std::map<std::string, SmallVector<std::string>> places;
    for (Operation *op : undelegatedOps(getOperation())) {
      // What only feeds another of them is no cause.
      if (!isLeft(op) ||
          (givesShape(op) && !op->use_empty() && llvm::all_of(op->getUsers(), isLeft)))
        continue;
      std::string what = op->getName().getStringRef().str();
      if (reasons.contains(op))
        what += ": " + reasons[op];
      else if (givesShape(op))
        what += ": another operation needs its shape as it is";
      places[what].push_back(sourcePlace(op->getLoc()));
    }
    if (places.empty())
      return success();
    InFlightDiagnostic error =
        emitError(getOperation().getLoc(), "these operators have no form in Linalg:");
    for (const auto &[what, all] : places)
      error << "\n  " << what << ", at " << all.front()
            << (all.size() > 1 ? join({" and ", all.size() - 1, " more"}) : "");
    return error;
  }

  void runOnOperation() override {
    reasons.clear();
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createFoldShapes({.keepSignatures = true}));
    passes.addPass(createLegalizeTypes({.keepWeights = true}));
    if (failed(runPipeline(passes, getOperation())))
      return signalPassFailure();
    for (FunctionOpInterface function : functionsOf(getOperation()))
      lower(function);
    if (failed(reportLeftovers()))
      return signalPassFailure();
    getOperation().walk(dropOurAttributes);
  }

  /// Why a decomposition was refused.
  DenseMap<Operation *, std::string> reasons;
};

} // namespace
} // namespace mlir::model
