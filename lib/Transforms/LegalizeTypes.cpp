#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_LEGALIZETYPES
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

bool isNarrow(Value value) {
  return value && (dtypeOf(value) == DType::F16 || dtypeOf(value) == DType::BF16);
}

/// Whether the kernel widens this operand itself.
bool isWidenedByKernel(OpOperand &use) {
  const OpInfo info(use.getOwner());
  return info.def.operand(info.positionOf(use)).types == kWeightTypes;
}

bool isDequantized(Value value) {
  while (isa_and_nonnull<PermuteOp, ReshapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return isa_and_nonnull<DequantizeOp, DequantizeWeightOp>(value.getDefiningOp());
}

struct LegalizeTypes : impl::LegalizeTypesBase<LegalizeTypes> {
  using Base::Base;

  /// op(x) in 16 bits -> cast(op(cast(x))) in f32
  void widen(Operation *op) {
    // Rounding what was just dequantized would hide it from the quantized operators.
    if (isa<CastOp>(op) && isNarrow(op->getResult(0)) && isDequantized(op->getOperand(0)))
      unrounded[op->getResult(0)] = op->getOperand(0);
    // Selecting from a constant first keeps a table in 16 bits.
    if (!defOf(op) || isa<CastOp, ComputeShapeOp, PutOp, ReadOp, UpdateOp, WriteOp>(op) ||
        (isa<GatherOp>(op) && isConstant(op->getOperand(0))) ||
        llvm::none_of(op->getOperands(), isNarrow))
      return;
    IRRewriter rewriter(op);
    GraphBuilder b(rewriter, op->getLoc());
    const bool keeps = keepWeights || isa<DequantizeWeightOp>(op);
    Operation *wide = b.clone(op, [&](Operation *copy) {
      for (OpOperand &use : copy->getOpOperands())
        if (Value operand = use.get();
            isNarrow(operand) && !(keeps && isConstant(operand) && isWidenedByKernel(use)))
          use.set(unrounded.contains(operand) ? unrounded[operand] : b.cast(operand, DType::F32));
    });
    for (auto [old, result] : llvm::zip(op->getResults(), wide->getResults())) {
      result.setType(tensorType(&getContext(), dtypeOf(result), sizesOf(old)));
      Value narrow = b.cast(result, dtypeOf(old));
      unrounded[narrow] = result;
      replaceValue(rewriter, old, narrow);
    }
    rewriter.eraseOp(op);
  }

  void runOnOperation() override {
    unrounded.clear();
    for (Operation *op : undelegatedOps(getOperation()))
      widen(op);
    eraseDeadOps(getOperation());
  }

  /// The f32 value that each new 16-bit one was rounded from.
  DenseMap<Value, Value> unrounded;
};

} // namespace
} // namespace mlir::model
