#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::model {
#define GEN_PASS_DEF_RELAXPRODUCTS
#include "model-mlir/Backends/Native/Passes.h.inc"

namespace {

struct RelaxProducts : impl::RelaxProductsBase<RelaxProducts> {
  void runOnOperation() override {
    for (Operation *op : undelegatedOps(getOperation()))
      TypeSwitch<Operation *>(op)
          .Case<AttentionOp, CachedAttentionOp, ConvOp, GruOp, LinearOp, LstmOp, RnnOp,
                SeparableConvOp>([](auto product) { product.setRelaxed(true); });
  }
};

} // namespace
} // namespace mlir::model
