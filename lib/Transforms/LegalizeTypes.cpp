#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model {
#define GEN_PASS_DEF_LEGALIZETYPES
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

bool isNarrow(Value value) {
  return value && (dtypeOf(value) == DType::F16 || dtypeOf(value) == DType::BF16);
}

struct LegalizeTypes : impl::LegalizeTypesBase<LegalizeTypes> {
  using Base::Base;

  void widen(Operation *op) {
    // Selecting from a constant first keeps a table in 16 bits.
    if (!defOf(op) || isa<CastOp, ComputeShapeOp, PutOp, ReadOp, UpdateOp, WriteOp>(op) ||
        (isa<GatherOp>(op) && isConstant(op->getOperand(0))) ||
        llvm::none_of(op->getOperands(), isNarrow))
      return;
    IRRewriter rewriter(op);
    GraphBuilder b(rewriter, op->getLoc());
    SmallVector<Value> operands = OpInfo(op).operands;
    for (auto [index, operand] : llvm::enumerate(operands))
      if (isNarrow(operand) &&
          !(keepWeights && isa<LinearOp>(op) && index == 1 && isConstant(operand)))
        operand = unrounded.contains(operand) ? unrounded[operand] : b.cast(operand, DType::F32);
    Operation *wide = b.rebuild(op, operands);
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
