#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_CONVTRANSPOSETOCONV
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

/// conv_transpose(x, w) -> slice(reshape(conv(x, w with a channel for each phase)))
LogicalResult rewriteAsConv(ConvTransposeOp op, PatternRewriter &rewriter) {
  const Shape sizes = sizesOf(op.getWeight());
  if (sizes.size() != 3 || op.getLayout() != Layout::ChannelsLast || op.getGroups() != 1 ||
      op.getDilations()[0] != 1)
    return rewriter.notifyMatchFailure(op, "it is not plain, channels-last and over one axis");
  const int64_t stride = op.getStrides()[0], kernel = sizes[1];
  const int64_t before = op.getPads()[0], after = op.getPads()[1] - op.getOutputPadding()[0];
  if (!isConstant(op.getWeight()) || product(sizes) == 0 || kernel % stride || before < 0 ||
      after < 0)
    return rewriter.notifyMatchFailure(
        op, "the weight is not constant or no whole number of strides, or the result is extended");

  GraphBuilder b(rewriter, op.getLoc());
  const int64_t in = sizes[0], out = sizes[2], taps = kernel / stride;
  Value reversed =
      b.slice(b.reshape(op.getWeight(), {in, taps, stride * out}), 1, -1, INT64_MIN, -1);
  Value bias = op.getBias() ? b.op<TileOp>(op.getBias(), b.shape(stride)) : Value();
  Sliding sliding = Sliding::plain(1, Layout::ChannelsLast);
  sliding.pads = {taps - 1, taps - 1};
  Value phases = b.conv(op.getInput(), b.permute(reversed, {2, 1, 0}), bias, sliding);
  ShapeAnalysis analysis;
  const Dims dims = analysis.shapeOf(phases);
  Value whole = b.op<ReshapeOp>(phases, analysis.materialize(b, {dims[0], dims[1] * stride, out}));
  return replaceOp(rewriter, op, b.slice(whole, 1, before, after ? -after : INT64_MAX));
}

struct ConvTransposeToConv : impl::ConvTransposeToConvBase<ConvTransposeToConv> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(rewriteAsConv);
    if (failed(applyPatterns(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::model
