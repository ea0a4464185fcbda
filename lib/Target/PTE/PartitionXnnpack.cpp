#include "Methods.h"
#include "XnnpackSupport.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Partition/Weights.h"

namespace mlir::model {
#define GEN_PASS_DEF_PTEPARTITIONXNNPACK
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

struct PartitionXnnpack : impl::PtePartitionXnnpackBase<PartitionXnnpack> {
  using Base::Base;

  void runOnOperation() override {
    const DenseSet<Operation *> unpacked =
        findDynamicLinears(getOperation(), dynamicLinear, sharedOnly);
    for (func::FuncOp function : singleBlockFunctions(getOperation()))
      run(function, unpacked);
  }

  void run(func::FuncOp function, const DenseSet<Operation *> &unpacked) {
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
};

} // namespace
} // namespace mlir::model::pte
