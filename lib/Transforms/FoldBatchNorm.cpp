#include "model-mlir/Transforms/FoldConstants.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::model {
#define GEN_PASS_DEF_FOLDBATCHNORM
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

/// batch_norm(x) -> x * scale + shift, where the statistics are constant
LogicalResult decompose(BatchNormOp op, PatternRewriter &rewriter) {
  if (!llvm::all_of(op.getOperands().drop_front(), isConstant))
    return rewriter.notifyMatchFailure(op, "the statistics are not constant");
  GraphBuilder b(rewriter, op.getLoc());
  Value scale = b.div(op.getScale(), b.op<SqrtOp>(b.add(op.getVariance(), op.getEpsilon())));
  Value shift = b.sub(op.getBias(), b.mul(op.getMean(), scale));
  const IntList spatial = iota(1, rankOf(op.getInput()) - 1);
  return replaceOp(
      rewriter, op,
      b.add(b.mul(op.getInput(), b.unsqueeze(scale, spatial)), b.unsqueeze(shift, spatial)));
}

/// Whether a constant holds finite values, one for each channel of the convolution's result.
bool isPerChannel(Value value, ConvOp conv) {
  const Shape result = sizesOf(conv.getResult()), sizes = sizesOf(value);
  const size_t rank = result.size(),
               fromEnd = conv.getLayout() == Layout::ChannelsFirst ? rank - 1 : 1;
  if (!isConstant(value) || sizes.size() > rank || sizes.size() < fromEnd ||
      product(sizes) != result[rank - fromEnd] || sizes[sizes.size() - fromEnd] != product(sizes))
    return false;
  return isFiniteConstant(ConstantData::of(value));
}

/// conv(x, w, b) * s -> conv(x, w * s, b * s), and conv(x, w, b) + s -> conv(x, w, b + s)
template <typename Op> LogicalResult absorb(Op op, PatternRewriter &rewriter) {
  constexpr bool kScales = std::is_same_v<Op, MulOp>;
  for (auto [image, channels] : bothOrders(op)) {
    auto conv = soleProducer<ConvOp>(image);
    if (!conv || !hasNoEpilogue(op) || conv.getResidual() || !hasNoEpilogue(conv) ||
        !isPerChannel(channels, conv))
      continue;
    Value weight = conv.getWeight(), bias = conv.getBias();
    // Scaling a shared weight would store it twice, and one of 16 bits would have to be widened.
    if (kScales && (!isConstant(weight) || !weight.hasOneUse() || dtypeOf(weight) != DType::F32))
      continue;
    GraphBuilder b(rewriter, conv.getLoc());
    Value vector = b.reshape(channels, -1);
    if (kScales)
      weight = b.mul(weight, b.unsqueeze(vector, iota(1, rankOf(weight))));
    bias = kScales ? (bias ? b.mul(bias, vector) : bias) : (bias ? b.add(bias, vector) : vector);
    return replaceOp(rewriter, op, b.rebuild(conv, [&](ConvOp copy) {
      copy.getWeightMutable().assign(weight);
      if (bias)
        copy.getBiasMutable().assign(bias);
    }));
  }
  return rewriter.notifyMatchFailure(op, "no operand is a convolution that could absorb the other");
}

/// conv(pad(x)) -> conv(x) {pads}, for zeros around the spatial axes
LogicalResult absorbPad(ConvOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  std::optional<IntList> amounts = pad ? constantInts(pad.getPads()) : std::nullopt;
  if (!amounts || pad.getMode() != PadMode::Constant ||
      (pad.getValue() && constantScalar(pad.getValue()) != 0.0) ||
      op.getPadding() != Padding::Explicit)
    return rewriter.notifyMatchFailure(op,
                                       "the input is not padded with zeros by constant amounts");
  IntList pads(op.getPads());
  const int64_t count = int64_t(pads.size()) / 2,
                first = op.getLayout() == Layout::ChannelsFirst ? 2 : 1;
  for (auto [i, amount] : llvm::enumerate(*amounts)) {
    const int64_t axis = pad.getAxes()[i % pad.getAxes().size()] - first;
    if (amount == 0)
      continue;
    if (amount < 0 || amount > 1024 || axis < 0 || axis >= count)
      return rewriter.notifyMatchFailure(op, "the pad crops, is huge, or is not spatial");
    pads[axis + (i < pad.getAxes().size() ? 0 : count)] += amount;
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPads(pads);
  });
  return success();
}

struct FoldBatchNorm : impl::FoldBatchNormBase<FoldBatchNorm> {
  void runOnOperation() override {
    RewritePatternSet decomposing(&getContext()), absorbing(&getContext());
    decomposing.add(decompose);
    absorbing.add(absorb<MulOp>).add(absorb<AddOp>).add(absorbPad);
    if (failed(applyPatterns(getOperation(), std::move(decomposing))))
      return signalPassFailure();
    foldConstants(getOperation());
    if (failed(applyPatterns(getOperation(), std::move(absorbing))))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::model
