#include "model-mlir/Dialect/Backends.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model {
#define GEN_PASS_DEF_PARTITIONBACKEND
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

struct PartitionBackend : impl::PartitionBackendBase<PartitionBackend> {
  using Base::Base;

  void runOnOperation() override {
    const SupportTable *table = findBackend(backend);
    if (!table) {
      emitError(getOperation().getLoc()) << "no back end '" << backend << "' is registered";
      return signalPassFailure();
    }
    (void)forEachFunction(getOperation(), [&](func::FuncOp function) {
      partition(function, {*table}, remarks);
      return success();
    });
  }
};

} // namespace
} // namespace mlir::model
