#include "SplitSharedBias.h"
#include "model-mlir/Backends/XNNPACK/Passes.h"
#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Partition/Weights.h"

namespace mlir::model {
#define GEN_PASS_DEF_SPLITSHAREDBIAS
#include "model-mlir/Backends/XNNPACK/Passes.h.inc"

/// Equal for biases that are packed alike.
static const void *biasIdentity(LayerOpInterface layer) {
  Value bias = layer.getBias();
  auto constant = bias ? bias.getDefiningOp<ConstantOp>() : nullptr;
  return constant ? constant.getValue().getAsOpaquePointer() : bias.getAsOpaquePointer();
}

/// layer(x, w, bias) {min, max} -> add(layer(x, w), bias) {min, max}
static void splitBias(LayerOpInterface layer) {
  Value bias = layer.getBias();
  if (!bias || layer.getResidual() || layer.getActivation() != Activation::None)
    return;
  IRRewriter rewriter(layer);
  GraphBuilder b(rewriter, layer.getLoc());
  Value product = b.rebuild(layer, [](LayerOpInterface copy) {
    copy.getBiasMutable().clear();
    removeClamp(copy);
  });
  if (auto conv = dyn_cast<ConvOp>(*layer); conv && conv.getLayout() == Layout::ChannelsFirst)
    bias = b.unsqueeze(bias, iota(1, rankOf(product) - 1));
  (void)replaceOp(rewriter, layer, b.op<AddOp>(product, bias, layer.getMin(), layer.getMax()));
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
