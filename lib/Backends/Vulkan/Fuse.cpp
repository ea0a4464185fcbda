#include "Tag.h"
#include "model-mlir/Transforms/Rewriting.h"
#include "model-mlir/Vulkan/Passes.h"

namespace mlir::model {
#define GEN_PASS_DEF_FUSEVULKAN
#include "model-mlir/Vulkan/Passes.h.inc"

namespace {

using vulkan::Fusion;

bool isFused(Value value) { return storageOf(value) && storageOf(value).getFused(); }

/// How every reader of a value could compute it, if they agree.
Fusion fusionOf(Value value) {
  std::optional<Fusion> common;
  for (OpOperand &use : value.getUses()) {
    if (!defOf(use.getOwner()))
      return Fusion::None;
    const OpInfo user(use.getOwner());
    const Fusion fusion =
        vulkan::canFuse(*defOf(value.getDefiningOp()), user.def, vulkan::usageOf(user.use()),
                        use.getOperandNumber(), storageOf(value).getStorage());
    common = common.value_or(fusion) == fusion ? fusion : Fusion::None;
  }
  return common.value_or(Fusion::None);
}

/// What one dispatch has to compute and read for an elementwise operator.
struct Chain {
  void add(Operation *op) {
    ++steps;
    bool mayOwn = op->getNumOperands() > 1;
    for (Value operand : op->getOperands()) {
      if (isConstant(operand))
        operands += size_t(product(sizesOf(operand)) != 1 || !std::exchange(mayOwn, false));
      else if (!seen.insert(operand).second)
        continue;
      else if (isFused(operand) || operand == candidate)
        add(operand.getDefiningOp());
      else
        ++operands;
    }
  }

  Value candidate;
  size_t steps = 0, operands = 0;
  DenseSet<Value> seen = {};
};

/// Whether an elementwise operator's one reader has room for it, and would compute no element
/// twice.
bool joinsChain(Value value, ShapeAnalysis &analysis) {
  Operation *last = *value.user_begin();
  if (!llvm::all_equal(value.getUsers()) || !analysis.haveEqualShapes(value, last->getResult(0)))
    return false;
  while (isFused(last->getResult(0)) && fusionOf(last->getResult(0)) == Fusion::Chain)
    last = *last->user_begin();
  Chain chain{.candidate = value};
  chain.add(last);
  return !isFused(last->getResult(0)) && chain.steps <= vulkan::kMostChainSteps &&
         chain.operands <= vulkan::kMostChainOperands;
}

bool endsInUpdate(Operation *user) { return isa<UpdateOp>(user) || isFused(user->getResult(0)); }

struct FuseVulkan : impl::FuseVulkanBase<FuseVulkan> {
  void runOnOperation() override {
    for (FunctionOpInterface function : functionsOf(getOperation()))
      fuseVulkanRegions(function);
  }
};

} // namespace

void fuseVulkanRegions(FunctionOpInterface function) {
  const SmallVector<DelegateOp> regions = vulkanRegions(function, /*areTagged=*/true);
  if (regions.empty())
    return;
  Bounds bounds(function);
  // From the end, so that a chain is known whole as each operator asks to join it.
  for (DelegateOp region : regions) {
    for (Operation &op : llvm::reverse(region.getBody().front())) {
      if (!defOf(&op) || op.getNumResults() != 1 || !storageOf(op.getResult(0)))
        continue;
      const Value value = op.getResult(0);
      const Fusion fusion = fusionOf(value);
      if (fusion == Fusion::Chain ? joinsChain(value, bounds.analysis)
          : fusion == Fusion::Update
              ? llvm::all_of(value.getUsers(), endsInUpdate)
              : fusion == Fusion::Prologue && llvm::none_of(op.getOperands(), isFused))
        mark(value, /*half=*/false, /*fused=*/true);
    }
  }
}

} // namespace mlir::model
