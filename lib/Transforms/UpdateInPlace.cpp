#include "model-mlir/Transforms/Passes.h"

namespace mlir::model {
#define GEN_PASS_DEF_UPDATEINPLACE
#include "model-mlir/Transforms/Passes.h.inc"

namespace {
struct UpdateInPlace : impl::UpdateInPlaceBase<UpdateInPlace> {
  void runOnOperation() override {}
};
} // namespace
} // namespace mlir::model
