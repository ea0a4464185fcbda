#include "model-mlir/Transforms/FoldConstants.h"
#include "model-mlir/Transforms/Rewriting.h"
#include "model-mlir/Vulkan/Passes.h"

namespace mlir::model {
#define GEN_PASS_DEF_COMPAREASFLOATS
#include "model-mlir/Vulkan/Passes.h.inc"

namespace {

/// Integers up to 2^24 are exact in f32, and larger ones stay larger.
bool isSmallTable(Value value) {
  constexpr int64_t kExact = 1 << 24;
  const std::optional<ConstantData> data = ConstantData::of(value);
  if (!data || !contains(kIndexTypes, data->type) || product(data->shape) < 2)
    return false;
  const auto elements = constantInts(value);
  return elements && llvm::all_of(*elements, [](int64_t n) { return n > -kExact && n < kExact; });
}

void rewrite(Operation *op) {
  for (unsigned side : {0, 1}) {
    const Value table = op->getOperand(side), other = op->getOperand(1 - side);
    // Where the other side is as large as the result, sending it would save nothing.
    const Shape sizes = sizesOf(other), all = sizesOf(op->getResult(0));
    if (!isSmallTable(table) ||
        llvm::count(sizes, 1) + all.size() <= llvm::count(all, 1) + sizes.size())
      continue;
    IRRewriter rewriter(op);
    GraphBuilder b(rewriter, op->getLoc());
    op->setOperands({b.cast(op->getOperand(0), DType::F32), b.cast(op->getOperand(1), DType::F32)});
    return;
  }
}

struct CompareAsFloats : impl::CompareAsFloatsBase<CompareAsFloats> {
  void runOnOperation() override {
    for (FunctionOpInterface function : functionsOf(getOperation())) {
      for (Operation *op : undelegatedOps(function))
        if (isa<EqualOp, LessOp, LessEqualOp>(op) &&
            llvm::none_of(op->getUsers(), llvm::IsaPred<AssertOp>))
          rewrite(op);
      foldConstants(function);
    }
  }
};

} // namespace

} // namespace mlir::model
