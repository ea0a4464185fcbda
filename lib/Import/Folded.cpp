#include "Folded.h"
#include "model-mlir/Transforms/FoldConstants.h"

namespace mlir::model {

static bool comesFromConstants(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  return isConstant(value) ||
         (depth > 0 && defOf(op) && op->getNumResults() == 1 && isMemoryEffectFree(op) &&
          !isa<DequantizeWeightOp, ComputeShapeOp>(op) &&
          llvm::all_of(op->getOperands(),
                       [&](Value operand) { return comesFromConstants(operand, depth - 1); }));
}

Value folded(ImportBuilder &b, Value value) {
  constexpr int kMostDepth = 8;
  if (!value || isConstant(value) || !comesFromConstants(value, kMostDepth))
    return value;
  const SmallVector<Value> given = OpInfo(value.getDefiningOp()).operands;
  auto operands = llvm::map_to_vector(given, [&](Value operand) { return folded(b, operand); });
  size_t bytes = 1 << 16;
  for (Value operand : operands)
    bytes += operand && isConstant(operand) ? 4 * product(sizesOf(operand)) : 0;
  auto results = evaluateOnConstants(value.getDefiningOp(), operands, bytes);
  if (!results)
    return value;
  Value constant = GraphBuilder(b.builder, value.getLoc()).constant(results->front());
  return isa<ShapeType>(value.getType()) ? b.toShape(constant) : constant;
}

} // namespace mlir::model
