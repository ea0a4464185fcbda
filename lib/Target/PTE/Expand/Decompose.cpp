// Takes apart the fused operators that neither ATen's core nor XNNPACK has.

#include "Expand/Rules.h"
#include "Methods.h"

namespace mlir::model {
#define GEN_PASS_DEF_PTEDECOMPOSE
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

struct Decompose : impl::PteDecomposeBase<Decompose> {
  void runOnOperation() override {
    for (func::FuncOp function : singleBlockFunctions(getOperation()))
      expand(function, [](Expander &b, Operation *op) {
        // XNNPACK has no comparison, and loses NaN anyway.
        const Values parts = expandFused(b, op, /*zeroesNan=*/false);
        return parts.empty() ? expandRecurrent(b, op) : parts;
      });
  }
};

} // namespace
} // namespace mlir::model::pte
