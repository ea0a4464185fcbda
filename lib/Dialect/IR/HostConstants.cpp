// Takes the constants of other dialects as weights.

#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

#include "mlir/IR/Matchers.h"

namespace mlir::model {

static bool isOurs(Operation *op) { return isa_and_nonnull<ModelDialect>(op->getDialect()); }

ElementsAttr hostConstant(Value value) {
  Operation *op = value.getDefiningOp();
  ElementsAttr elements;
  if (!op || isOurs(op) || !isTensorOf(value.getType(), kAnyType) ||
      !matchPattern(value, m_Constant(&elements)) || elements.getType() != value.getType())
    return {};
  if (isa<DenseElementsAttr, DenseResourceElementsAttr>(elements))
    return elements;
  // Such as a sparse one.
  auto values = elements.tryGetValues<Attribute>();
  return values && size_t(elements.size()) <= kMaxSplatBytes / sizeof(Attribute)
             ? DenseElementsAttr::get(elements.getShapedType(), llvm::to_vector(*values))
             : nullptr;
}

static bool adopt(RewriterBase &rewriter, Value value) {
  auto isOurUse = [](OpOperand &use) { return isOurs(use.getOwner()); };
  const ElementsAttr elements =
      llvm::any_of(value.getUses(), isOurUse) ? hostConstant(value) : nullptr;
  if (!elements)
    return false;
  Operation *host = value.getDefiningOp();
  const OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(host);
  auto ours = ConstantOp::create(rewriter, host->getLoc(), value.getType(), elements);
  inheritHostAttributes(ours, host);
  rewriter.replaceUsesWithIf(value, ours, isOurUse);
  if (host->use_empty())
    rewriter.eraseOp(host);
  return true;
}

bool adoptConstants(RewriterBase &rewriter, Operation *op) {
  bool changed = false;
  for (OpOperand &use : op->getOpOperands())
    if (Operation *producer = use.get().getDefiningOp();
        producer && !isOurs(producer) && producer->hasTrait<OpTrait::ConstantLike>())
      changed |= adopt(rewriter, use.get());
  return changed;
}

bool adoptAllConstants(Operation *root) {
  IRRewriter rewriter(root->getContext());
  bool changed = false;
  root->walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>() && !isOurs(op))
      changed |= adopt(rewriter, op->getResult(0));
  });
  return changed;
}

} // namespace mlir::model
