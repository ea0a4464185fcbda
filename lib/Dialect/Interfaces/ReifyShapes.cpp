// Gives a host the sizes of an operator's results without running it, as for `tensor.dim`.

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model {

Value ShapeAnalysis::materializeIndex(GraphBuilder &b, Dim dim) {
  if (dim.isKnown())
    return arith::ConstantOp::create(b.builder, b.location, b.builder.getIndexAttr(dim.value()));
  if (const std::optional<SymbolId> id = algebra.asSymbol(dim);
      id && isa<RankedTensorType>(roots[*id].value.getType()))
    return tensor::DimOp::create(b.builder, b.location, roots[*id].value, roots[*id].axis);
  Value tensor = materialize(b, dim, tensorType(b.context(), DType::I64, {}));
  Value number = tensor::ExtractOp::create(b.builder, b.location, tensor, ValueRange());
  return arith::IndexCastOp::create(b.builder, b.location, b.builder.getIndexType(), number);
}

LogicalResult reifyByShapeRule(Operation *op, OpBuilder &builder,
                               ReifiedRankedShapedTypeDims &shapes) {
  // A pass may not load a dialect. One that asks for sizes has this one, and arith with it.
  if (!op->getContext()->getLoadedDialect<tensor::TensorDialect>())
    return failure();
  ShapeAnalysis analysis;
  analysis.visit(op);
  for (Value result : op->getResults()) {
    const Dims sizes = analysis.shapeOf(result);
    if (!isa<RankedTensorType>(result.getType()) || llvm::any_of(op->getResults(), [&](Value own) {
          return analysis.dependsOn({sizes.begin(), sizes.end()}, own);
        }))
      return failure();
  }
  GraphBuilder b(builder, op->getLoc());
  for (Value result : op->getResults()) {
    SmallVector<OpFoldResult> &sizes = shapes.emplace_back();
    for (auto [stated, size] : llvm::zip(sizesOf(result), analysis.shapeOf(result)))
      sizes.push_back(stated == kDynamic ? OpFoldResult(analysis.materializeIndex(b, size))
                                         : builder.getIndexAttr(stated));
  }
  return success();
}

} // namespace mlir::model
