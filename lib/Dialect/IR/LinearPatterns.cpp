// Recomposes model.linear from the forms that exporters decompose it into.

#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Dialect/Patterns.h"

namespace mlir::model {
namespace {

/// addmm(c, x, w) -> alpha * linear(x, w) + beta * c
/// The scales become operators of their own, since the weight may be shared.
LogicalResult addmmToLinear(AddmmOp op, PatternRewriter &rewriter) {
  GraphBuilder b(rewriter, op.getLoc());
  const double alpha = op.getAlpha(), beta = op.getBeta();
  Value result = b.linear(op.getLhs(), op.getRhs(), {}, WeightLayout::InOut);
  if (alpha != 1)
    result = b.mul(result, alpha);
  if (beta != 0)
    result = b.add(result, beta == 1 ? Value(op.getBias()) : b.mul(op.getBias(), beta));
  return replaceOp(rewriter, op, result);
}

/// matmul(x, w) -> linear(x, w), where w is a weight
LogicalResult matmulToLinear(MatmulOp op, PatternRewriter &rewriter) {
  Value weight = op.getRhs();
  if (rankOf(weight) != 2 || !contains(kWeightTypes, dtypeOf(weight)))
    return rewriter.notifyMatchFailure(op, "the right operand is no matrix of f32, f16 or bf16");
  if (!isConstant(weight) && !isa<BlockArgument>(weight) &&
      !isa_and_nonnull<PermuteOp, DequantizeWeightOp>(weight.getDefiningOp()))
    return rewriter.notifyMatchFailure(op, "the right operand is computed");
  GraphBuilder b(rewriter, op.getLoc());
  return replaceOp(rewriter, op, b.linear(op.getLhs(), weight, {}, WeightLayout::InOut));
}

bool isMadeOfConstant(Value value) {
  while (isa_and_nonnull<PermuteOp, ReshapeOp, UnsqueezeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return isConstant(value);
}

/// matmul(x, w) -> linear(x, squeeze(w)), where the weight's leading sizes are all 1
/// TOSA has products of rank 3 alone.
LogicalResult dropBatchOfWeight(MatmulOp op, PatternRewriter &rewriter) {
  Value weight = op.getRhs();
  const int64_t leading = rankOf(weight) - 2;
  const Shape sizes = sizesOf(weight);
  if (leading == 0 || std::count(sizes.begin(), sizes.end() - 2, 1) != leading ||
      !contains(kWeightTypes, dtypeOf(weight)) || !isMadeOfConstant(weight))
    return rewriter.notifyMatchFailure(op, "the right operand is no weight with a batch of 1");
  GraphBuilder b(rewriter, op.getLoc());
  Value product =
      b.linear(op.getLhs(), b.squeeze(weight, iota(0, leading)), {}, WeightLayout::InOut);
  return replaceOp(rewriter, op, b.toRank(product, rankOf(op.getResult())));
}

/// linear(x, permute(w)) -> linear(x, w), in the other weight layout
LogicalResult absorbPermute(LinearOp op, PatternRewriter &rewriter) {
  auto permute = op.getWeight().getDefiningOp<PermuteOp>();
  if (!permute || permute.getPerm()[0] != 1)
    return rewriter.notifyMatchFailure(op, "the weight is not transposed");
  rewriter.modifyOpInPlace(op, [&] {
    op.getWeightMutable().assign(permute.getInput());
    op.setWeightLayout(transposed(op.getWeightLayout()));
  });
  return success();
}

/// linear(x, w) + row -> linear(x, w, row)
LogicalResult absorbBias(AddOp op, PatternRewriter &rewriter) {
  for (unsigned side = 0; side < 2 && hasNoEpilogue(op); ++side) {
    auto product = soleProducer<LinearOp>(op.getOperand(side));
    Value bias = op.getOperand(1 - side);
    if (!product || product.getBias() || product.getResidual() || !hasNoEpilogue(product))
      continue;
    const Shape sizes = sizesOf(bias), result = sizesOf(product.getResult());
    // Anything but one value for each column is ordinary broadcasting, and stays an add. So does a
    // computed row, which would keep a back end from packing the weight.
    if (sizes.empty() || sizes.size() > result.size() || sizes.back() == kDynamic ||
        sizes.back() != result.back() ||
        std::count(sizes.begin(), sizes.end() - 1, 1) != int64_t(sizes.size()) - 1 ||
        !(isConstant(bias) || (isa<BlockArgument>(bias) && !isConstant(product.getWeight()))))
      continue;
    GraphBuilder b(rewriter, product.getLoc());
    if (auto constant = bias.getDefiningOp<ConstantOp>())
      bias =
          b.constant(reshapeConstant(constant.getValue(), constant.getType().clone(sizes.back())));
    else
      bias = b.squeeze(bias, iota(0, int64_t(sizes.size()) - 1));
    return replaceOp(rewriter, op, b.rebuild(product, [&](LinearOp copy) {
      copy.getBiasMutable().assign(bias);
    }));
  }
  return rewriter.notifyMatchFailure(
      op, "no operand is a linear that could take the other as its bias");
}

} // namespace

void populateLinearPatterns(RewritePatternSet &patterns) {
  patterns.add(addmmToLinear)
      .add(matmulToLinear)
      .add(dropBatchOfWeight)
      .add(absorbPermute)
      .add(absorbBias);
}

} // namespace mlir::model
