#include "Tag.h"
#include "model-mlir/Transforms/Rewriting.h"
#include "model-mlir/Vulkan/Passes.h"

namespace mlir::model {
#define GEN_PASS_DEF_NARROWVULKAN
#include "model-mlir/Vulkan/Passes.h.inc"

namespace {

bool fitsHalf(ConstantOp constant) {
  constexpr float kLargest = 65504;
  const std::optional<ConstantData> data = ConstantData::of(constant);
  if (!data || data->type != DType::F32)
    return data && data->type != DType::BF16;
  return streamConstant(constant.getContext(), data->bytes(), [](Bytes piece) {
    bool fits = true;
    for (size_t i = 0; i < piece.size(); i += sizeof(float)) {
      float element = 0;
      std::memcpy(&element, piece.data() + i, sizeof element);
      fits &= std::abs(element) <= kLargest;
    }
    return fits;
  });
}

bool isFactor(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<QuantizedGatherOp>(user))
    return use.getOperandNumber() == 1;
  return use.getOperandNumber() < 2 &&
         isa<ConvOp, ConvTransposeOp, LinearOp, MatmulOp, QuantizedLinearOp>(user);
}

/// A convolution's result, or what pooling and the like make of such. It is about as large as they
/// are, which a sum over a whole axis, a power or a quotient need not be.
bool isFeatureMap(Operation *op, const DenseSet<Value> &maps) {
  if (isa<ConvOp, ConvTransposeOp>(op))
    return true;
  const bool keepsRange =
      activationOf(op) != Activation::None || isa<AddOp, AvgPoolOp, ClampOp, ConcatOp, LeakyReluOp,
                                                  MaxPoolOp, MulOp, PadOp, ResizeOp, SliceOp>(op);
  return keepsRange &&
         llvm::all_of(op->getOperands(),
                      [&](Value operand) {
                        return !storageOf(operand) || maps.contains(operand) ||
                               (isConstant(operand) &&
                                fitsHalf(operand.getDefiningOp<ConstantOp>()));
                      }) &&
         !llvm::all_of(op->getOperands(), isConstant);
}

void narrow(Block &body) {
  DenseSet<Value> maps;
  auto consider = [&](Value value) {
    if (!storageOf(value) || llvm::is_contained(body.back().getOperands(), value))
      return;
    Operation *op = value.getDefiningOp();
    if (op && isFeatureMap(op, maps))
      maps.insert(value);
    auto constant = dyn_cast_or_null<ConstantOp>(op);
    if (maps.contains(value) || isa_and_nonnull<LayerNormOp, RmsNormOp>(op) ||
        (llvm::all_of(value.getUses(), isFactor) && (!constant || fitsHalf(constant))))
      mark(value, /*half=*/true, /*fused=*/false);
  };
  llvm::for_each(body.getArguments(), consider);
  for (Operation &op : body)
    llvm::for_each(op.getResults(), consider);
}

struct NarrowVulkan : impl::NarrowVulkanBase<NarrowVulkan> {
  void runOnOperation() override {
    for (DelegateOp region : vulkanRegions(getOperation(), /*areTagged=*/true))
      narrow(region.getBody().front());
  }
};

} // namespace

} // namespace mlir::model
