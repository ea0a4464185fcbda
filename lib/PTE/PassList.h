// The passes behind addPtePasses, in their order.

#ifndef MODEL_MLIR_PTE_PASSLIST_H
#define MODEL_MLIR_PTE_PASSLIST_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::model::pte {

std::unique_ptr<Pass> createHoistSlices();
std::unique_ptr<Pass> createDecompose();
std::unique_ptr<Pass> createLegalize(bool xnnpack = true);
std::unique_ptr<Pass> createPartitionXnnpack(bool dynamicLinear = false, bool sharedOnly = false);
std::unique_ptr<Pass> createBoundShapes();
std::unique_ptr<Pass> createLowerToAten();
std::unique_ptr<Pass> createMatchSignature();

/// A pass that works on one function at a time. `Derived` has kName, kSummary and `run`.
template <typename Derived>
struct FunctionwisePass : PassWrapper<Derived, OperationPass<ModuleOp>> {
  StringRef getArgument() const override { return Derived::kName; }
  StringRef getDescription() const override { return Derived::kSummary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ModelDialect>();
  }
  void runOnOperation() override {
    for (auto function : this->getOperation().template getOps<func::FuncOp>())
      if (function.getBody().hasOneBlock())
        static_cast<Derived *>(this)->run(function);
  }
};

} // namespace mlir::model::pte

#endif
