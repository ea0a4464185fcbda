// Operators that give back a value which exists already. Arithmetic on constants is left to
// --fold-constants, which bounds its memory.

#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model {

/// A fold may not change a type, not even to a compatible one.
static OpFoldResult ifSameType(Value replacement, Value result) {
  return replacement.getType() == result.getType() ? replacement : OpFoldResult();
}

/// x * 1 -> x. MLIR moves a constant factor to the right.
OpFoldResult MulOp::fold(FoldAdaptor) {
  return constantScalar(getRhs()) == 1.0 ? ifSameType(getLhs(), getResult()) : OpFoldResult();
}

/// x / 1 -> x
OpFoldResult DivOp::fold(FoldAdaptor) {
  return constantScalar(getRhs()) == 1.0 ? ifSameType(getLhs(), getResult()) : OpFoldResult();
}

/// cast(x) -> x, to x's own type
OpFoldResult CastOp::fold(FoldAdaptor) { return ifSameType(getInput(), getResult()); }

/// refine(x) -> x, to x's own type
OpFoldResult RefineOp::fold(FoldAdaptor) { return ifSameType(getInput(), getResult()); }

/// permute(x, [0, 1, ...]) -> x
OpFoldResult PermuteOp::fold(FoldAdaptor) {
  return llvm::is_sorted(getPerm()) ? ifSameType(getInput(), getResult()) : OpFoldResult();
}

/// concat(x) -> x
OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? ifSameType(getInputs().front(), getResult()) : OpFoldResult();
}

/// to_shape(to_tensor(s)) -> s
OpFoldResult ToShapeOp::fold(FoldAdaptor) {
  auto tensor = getInput().getDefiningOp<ToTensorOp>();
  return tensor ? ifSameType(tensor.getInput(), getResult()) : OpFoldResult();
}

} // namespace mlir::model
