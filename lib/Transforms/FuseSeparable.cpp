#include "model-mlir/Transforms/FuseSeparable.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model {
namespace {

/// A tensor of this many bytes for each image falls out of a typical second-level cache.
constexpr int64_t kLeastBytes = 512 << 10;
/// With shorter rows, a pointwise weight is read too often.
constexpr int64_t kLeastWidth = 24;

bool isPacked(ConvOp conv) {
  return conv && rankOf(conv) == 4 && !kNativeSupport.refusal(OpInfo(conv).use());
}

bool isPointwise(ConvOp conv) {
  return isPacked(conv) && conv.getGroups() == 1 && product(sizesOf(conv.getWeight()), 1, 3) == 1 &&
         llvm::all_of(conv.getStrides(), [](int64_t stride) { return stride == 1; }) &&
         llvm::all_of(conv.getPads(), [](int64_t pad) { return pad == 0; });
}

/// Whether leaving out the tensor between two convolutions pays.
bool isWorthFusing(ConvOp producer, ConvOp user) {
  const Shape image = sizesOf(producer).slice(1, 4);
  return producer->hasOneUse() && user.getInput() == producer.getResult() &&
         !producer.getResidual() && producer->getBlock() == user->getBlock() && isStatic(image) &&
         image[1] >= kLeastWidth && 4 * product(image) >= kLeastBytes;
}

void fuse(ConvOp depthwise) {
  if (!isPacked(depthwise) || depthwise.getGroups() == 1 || depthwise.getResidual())
    return;
  auto expand = depthwise.getInput().getDefiningOp<ConvOp>();
  auto project = depthwise->hasOneUse() ? dyn_cast<ConvOp>(*depthwise->user_begin()) : nullptr;
  const bool expands = isPointwise(expand) && isWorthFusing(expand, depthwise);
  const bool projects = isPointwise(project) && isWorthFusing(depthwise, project);
  if (!expands && !projects)
    return;

  Attrs attrs;
  for (NamedAttribute attribute : depthwise->getAttrs())
    if (attribute.getName() != "groups")
      attrs.emplace_back(attribute.getName().getValue(), attribute.getValue());
  SmallVector<Value> operands = {expands ? expand.getInput() : depthwise.getInput(),
                                 depthwise.getWeight(), depthwise.getBias(),
                                 projects ? project.getResidual() : Value()};
  operands.resize(8);
  if (expands) {
    operands[4] = expand.getWeight();
    operands[5] = expand.getBias();
    attrs.append({{"expand_activation", expand.getActivation()},
                  {"expand_min", expand.getMinAttr()},
                  {"expand_max", expand.getMaxAttr()}});
  }
  if (projects) {
    operands[6] = project.getWeight();
    operands[7] = project.getBias();
    attrs.append({{"project_activation", project.getActivation()},
                  {"project_min", project.getMinAttr()},
                  {"project_max", project.getMaxAttr()}});
  }
  Operation *last = projects ? project : depthwise;
  IRRewriter rewriter(last);
  (void)replaceOp(rewriter, last,
                  GraphBuilder(rewriter, depthwise.getLoc()).op("separable_conv", operands, attrs));
  if (projects)
    rewriter.eraseOp(depthwise);
  if (expands)
    rewriter.eraseOp(expand);
}

struct FuseSeparable : PassWrapper<FuseSeparable, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FuseSeparable)

  StringRef getArgument() const override { return "fuse-separable"; }
  StringRef getDescription() const override {
    return "Joins depthwise convolutions on large images with their pointwise neighbours";
  }

  void runOnOperation() override {
    // Fusing erases only pointwise convolutions besides the one that it was given.
    for (Operation *op : llvm::filter_to_vector(undelegatedOps(getOperation()), [](Operation *op) {
           return isa<ConvOp>(op) && cast<ConvOp>(op).getGroups() > 1;
         }))
      fuse(cast<ConvOp>(op));
  }
};

} // namespace

std::unique_ptr<Pass> createFuseSeparable() { return std::make_unique<FuseSeparable>(); }

} // namespace mlir::model
