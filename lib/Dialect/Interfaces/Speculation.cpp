// Tells a host which operators it may hoist out of a loop or a branch: those that cannot fail.

#include "model-mlir/Dialect/Analysis/OperationShapes.h"
#include "model-mlir/Dialect/Analysis/SymbolicAlgebra.h"

namespace mlir::model {
namespace {

/// Finds whether a shape rule holds for all sizes that the operands' types allow.
class Conditions final : public OperationShapes {
public:
  Conditions(Operation *op, const OpInfo &info) : OperationShapes(op, info) {}

  bool alwaysHold() {
    if (!run(info.def).ok() || isOpen)
      return false;
    // A static size that the rule does not prove is checked too.
    for (auto [result, dims] : llvm::zip(op->getResults(), results))
      for (auto [stated, dim] : llvm::zip(sizesOf(result), dims))
        if (stated == kDynamic ? algebra.bounds(dim).min < 0 : !dim.is(stated))
          return false;
    return true;
  }

  Dims shape(size_t operand) override {
    auto [entry, isNew] = shapes.try_emplace(info.operands[operand]);
    for (int64_t size : isNew ? sizesOf(entry->first) : Shape())
      entry->second.push_back(size == kDynamic ? algebra.newSymbol({0, INT64_MAX}) : size);
    return entry->second;
  }
  Dim element(size_t operand, size_t index) override {
    const auto values = constantInts(info.operands[operand]);
    return values && index < values->size() ? Dim((*values)[index]) : unknown();
  }
  Dim unknown() override {
    isOpen = true;
    return algebra.newSymbol();
  }

private:
  void leaveOpen(ExprOp, Dim, Dim, const char *) override { isOpen = true; }

  SymbolicAlgebra algebra;
  DenseMap<Value, Dims> shapes;
  bool isOpen = false;
};

/// Whether its kernel takes all that its shape rule does, whatever the elements.
bool hasTotalKernel(Operation *op) {
  if (isa<DivOp, FloorDivOp, ModOp, RemOp>(op))
    return isFloat(dtypeOf(op->getResult(0)));
  if (auto pad = dyn_cast<PadOp>(op))
    return pad.getMode() == PadMode::Constant;
  if (auto sizes = dyn_cast<ComputeShapeOp>(op))
    return sizes.getCode().size() == size_t(2 * product(sizesOf(sizes.getResult())));
  return hasFlag(op, OpFlags::Elementwise | OpFlags::View) ||
         isa<LayerOpInterface, NormOpInterface, PoolOpInterface, ReduceOpInterface, AddmmOp,
             AttentionOp, BatchNormOp, ConcatOp, ConvTransposeOp, DequantizeWeightOp, ExpandOp,
             LogSoftmaxOp, MatmulOp, PermuteOp, RelayoutOp, RotaryEmbeddingOp, SliceOp, SoftmaxOp,
             TileOp>(op);
}

} // namespace

bool canFail(Operation *op) {
  const OpInfo info(op);
  return !hasTotalKernel(op) || !Conditions(op, info).alwaysHold();
}

} // namespace mlir::model
