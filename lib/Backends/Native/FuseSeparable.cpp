#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_FUSESEPARABLE
#include "model-mlir/Backends/Native/Passes.h.inc"

namespace {

/// With shorter rows, the threads repeat too much of each other's work.
constexpr int64_t kLeastWidth = 7;
/// A pointwise weight is read again for every few rows, by every thread.
constexpr int64_t kMostWeightsPerPixel = 8 << 10;

bool isPacked(ConvOp conv) {
  return conv && rankOf(conv) == 4 && !kNativeSupport.refusal(OpInfo(conv).use());
}

bool isPointwise(ConvOp conv) {
  return isPacked(conv) && conv.getGroups() == 1 && product(sizesOf(conv.getWeight()), 1, 3) == 1 &&
         llvm::all_of(conv.getStrides(), [](int64_t stride) { return stride == 1; }) &&
         llvm::all_of(conv.getPads(), [](int64_t pad) { return pad == 0; });
}

/// Whether leaving out the tensor between two convolutions pays. It then neither leaves the cache
/// nor moves between cores.
bool isWorthFusing(ConvOp producer, ConvOp user) {
  const int64_t width = sizesOf(producer)[2],
                weights = product(sizesOf((isPointwise(user) ? user : producer).getWeight()));
  return producer->hasOneUse() && user.getInput() == producer.getResult() &&
         !producer.getResidual() && producer->getBlock() == user->getBlock() &&
         (width == kDynamic || (width >= kLeastWidth && weights / kMostWeightsPerPixel < width));
}

/// What the fused operator keeps of one convolution. The default stands for one that is left out.
struct Stage {
  Stage() = default;
  explicit Stage(ConvOp conv)
      : weight(conv.getWeight()), bias(conv.getBias()), activation(conv.getActivation()),
        min(conv.getMin()), max(conv.getMax()) {}

  Value weight, bias;
  Activation activation = Activation::None;
  float min = -INFINITY, max = INFINITY;
};

/// pointwise(depthwise(pointwise(x))) -> separable_conv(x), also with only one of the two
void fuse(ConvOp depthwise) {
  if (!isPacked(depthwise) || depthwise.getGroups() == 1 || depthwise.getResidual())
    return;
  auto expand = depthwise.getInput().getDefiningOp<ConvOp>();
  auto project = depthwise->hasOneUse() ? dyn_cast<ConvOp>(*depthwise->user_begin()) : nullptr;
  const bool expands = isPointwise(expand) && isWorthFusing(expand, depthwise);
  const bool projects = isPointwise(project) && isWorthFusing(depthwise, project);
  if (!expands && !projects)
    return;

  Operation *last = projects ? project : depthwise;
  IRRewriter rewriter(last);
  const Stage before = expands ? Stage(expand) : Stage(), middle(depthwise),
              after = projects ? Stage(project) : Stage();
  GraphBuilder b(rewriter, depthwise.getLoc());
  Value fused = b.op<SeparableConvOp>(
      (expands ? expand : depthwise).getInput(), middle.weight, middle.bias,
      projects ? project.getResidual() : Value(), before.weight, before.bias, after.weight,
      after.bias, depthwise.getStrides(), depthwise.getDilations(), depthwise.getPads(),
      depthwise.getPadding(), depthwise.getLayout(), middle.activation, middle.min, middle.max,
      before.activation, before.min, before.max, after.activation, after.min, after.max);
  (void)replaceOp(rewriter, last, fused);
  if (projects)
    rewriter.eraseOp(depthwise);
  if (expands)
    rewriter.eraseOp(expand);
}

struct FuseSeparable : impl::FuseSeparableBase<FuseSeparable> {
  void runOnOperation() override {
    // Fusing erases only pointwise convolutions besides the one that it was given.
    for (Operation *op : llvm::filter_to_vector(undelegatedOps(getOperation()), [](Operation *op) {
           return isa<ConvOp>(op) && cast<ConvOp>(op).getGroups() > 1;
         }))
      fuse(cast<ConvOp>(op));
  }
};

} // namespace
} // namespace mlir::model
