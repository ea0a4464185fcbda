#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Transforms/Passes.h"

namespace mlir::model {
#define GEN_PASS_DEF_INLINEDELEGATES
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

Type withoutEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.dropEncoding() : type;
}

void inlineRegion(DelegateOp region) {
  IRRewriter rewriter(region);
  GraphBuilder b(rewriter, region.getLoc());
  Block &body = region.getBody().front();
  SmallVector<Value> inputs;
  for (auto [input, type] : llvm::zip(region.getInputs(), body.getArgumentTypes()))
    inputs.push_back(input.getType() == withoutEncoding(type) ? input
                     : isa<ShapeType>(type)
                         ? b.op<ToShapeOp>(input)
                         : RefineOp::create(rewriter, b.location, withoutEncoding(type), input));
  for (Operation &op : llvm::make_early_inc_range(body)) {
    op.removeDiscardableAttr(kReasonAttr);
    for (Value result : op.getResults())
      result.setType(withoutEncoding(result.getType()));
    if (auto constant = dyn_cast<ConstantOp>(op))
      constant.setValueAttr(reshapeConstant(constant.getValue(), constant.getType()));
    if (auto relayout = dyn_cast<RelayoutOp>(op))
      rewriter.replaceOp(relayout, relayout.getInput());
  }
  Operation *yield = body.getTerminator();
  rewriter.inlineBlockBefore(&body, region, inputs);
  for (OpResult result : region.getResults())
    replaceValue(rewriter, result, yield->getOperand(result.getResultNumber()));
  rewriter.eraseOp(yield);
  rewriter.eraseOp(region);
}

struct InlineDelegates : impl::InlineDelegatesBase<InlineDelegates> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](DelegateOp region) {
      if (backend.empty() || region.getBackend() == backend)
        inlineRegion(region);
    });
  }
};

} // namespace
} // namespace mlir::model
