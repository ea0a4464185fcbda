#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model {
#define GEN_PASS_DEF_SPLITSHAREDBIAS
#include "model-mlir/Transforms/Passes.h.inc"

/// Equal for biases that are packed alike.
static const void *biasIdentity(Operation *op) {
  Value bias = OpInfo(op).operands[2];
  auto constant = bias ? bias.getDefiningOp<ConstantOp>() : nullptr;
  return constant ? constant.getValue().getAsOpaquePointer() : bias.getAsOpaquePointer();
}

static void splitBias(Operation *op) {
  const SmallVector<Value> operands = OpInfo(op).operands;
  Value bias = operands[2];
  if (!bias || operands[3] || op->getAttrOfType<StringAttr>("activation") != "none")
    return;
  IRRewriter rewriter(op);
  GraphBuilder b(rewriter, op->getLoc());
  Value product = b.rebuild(op, {operands[0], operands[1]}, {{"min", -INFINITY}, {"max", INFINITY}})
                      ->getResult(0);
  if (auto conv = dyn_cast<ConvOp>(op); conv && conv.getLayout() == "channels_first")
    bias = b.unsqueeze(bias, iota(1, rankOf(product) - 1));
  (void)replaceOp(
      rewriter, op,
      b.op("add", {product, bias}, {{"min", op->getAttr("min")}, {"max", op->getAttr("max")}}));
}

void splitSharedBiases(ModuleOp module, function_ref<bool(Operation *)> include) {
  for (auto &[weight, users] : usersByWeight(module)) {
    llvm::erase_if(users, std::not_fn(include));
    if (!llvm::all_equal(llvm::map_range(users, biasIdentity)))
      llvm::for_each(users, splitBias);
  }
}

namespace {
struct SplitSharedBias : impl::SplitSharedBiasBase<SplitSharedBias> {
  void runOnOperation() override {
    splitSharedBiases(getOperation(), [](Operation *) { return true; });
  }
};
} // namespace

} // namespace mlir::model
