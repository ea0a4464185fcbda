#include "PassList.h"
#include "XnnpackSupport.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model::pte {
namespace {

struct PartitionXnnpack : FunctionwisePass<PartitionXnnpack> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PartitionXnnpack)
  static constexpr StringLiteral
      kName = "pte-partition-xnnpack",
      kSummary = "Outlines the operators that ExecuTorch's XNNPACK delegate takes";

  PartitionXnnpack(bool dynamic, bool shared) {
    dynamicLinear = dynamic;
    sharedOnly = shared;
  }
  PartitionXnnpack(const PartitionXnnpack &other) : FunctionwisePass(other) {}

  void runOnOperation() override {
    unpacked.clear();
    for (const auto &[weight, users] : usersByWeight(getOperation()))
      if (dynamicLinear && (!sharedOnly || users.size() > 1))
        unpacked.insert_range(llvm::make_filter_range(users, llvm::IsaPred<LinearOp>));
    FunctionwisePass::runOnOperation();
  }

  void run(func::FuncOp function) {
    // Outlining changes operands as it goes, so the answers are taken before it starts.
    DenseSet<OpOperand *> owned;
    function.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (!unpacked.contains(op) && xnnpackCanOwn(use))
          owned.insert(&use);
    });
    partition(
        function,
        {xnnpackOperators(), [&](OpOperand &use) { return !owned.contains(&use); }, xnnpackRefusal},
        remarks);
  }

  Option<bool> dynamicLinear{
      *this, "dynamic-linear",
      llvm::cl::desc("Leave the weights and biases of f32 linears outside the regions, unpacked")};
  Option<bool> sharedOnly{
      *this, "shared-only",
      llvm::cl::desc("Limit dynamic-linear to weights that have several users")};
  Option<bool> remarks{*this, "remarks",
                       llvm::cl::desc("Say in a remark why each operator was left out")};
  DenseSet<Operation *> unpacked;
};

} // namespace

std::unique_ptr<Pass> createPartitionXnnpack(bool dynamicLinear, bool sharedOnly) {
  return std::make_unique<PartitionXnnpack>(dynamicLinear, sharedOnly);
}

} // namespace mlir::model::pte
