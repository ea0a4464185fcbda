// ONNX writes a dynamically quantized layer as exact integer sums times two scales. As one float
// layer on rounded operands, it can take its bias, activation and residual as any other does.

#include "Quantization.h"
#include "model-mlir/Transforms/FoldConstants.h"

namespace mlir::model {
#define GEN_PASS_DEF_RECOMPOSEQUANTIZED
#include "model-mlir/Quantization/Passes.h.inc"

namespace {

Value behindViews(Value value) {
  while (isa_and_nonnull<ReshapeOp, UnsqueezeOp, SqueezeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// One side of a product: bytes that were rounded at run time, or a constant.
struct Side {
  Side(Value bytes, Value zero)
      : bytes(bytes), zero(zero), dynamic(bytes.getDefiningOp<DynamicQuantizeOp>()) {}

  bool hasScale(Value candidate) const {
    return dynamic ? bytes == dynamic.getResult() && candidate == dynamic.getScale() &&
                         behindViews(zero) == dynamic.getZero()
                   : isConstant(bytes) && isConstant(candidate) && isConstant(zero);
  }
  Value rounded(GraphBuilder &b) const {
    return b.op<FakeQuantizeOp>(dynamic.getInput(), InputRounding::PerTensor);
  }

  Value bytes, zero;
  mutable DynamicQuantizeOp dynamic;
};

/// Whether the scales multiply a result of this rank as one number, or along one axis.
bool liesAlong(Value scales, int64_t rank, int64_t axis) {
  const Shape sizes = sizesOf(scales);
  const int64_t position = axis - (rank - int64_t(sizes.size()));
  return int64_t(sizes.size()) <= rank &&
         (product(sizes) == 1 || (position >= 0 && sizes[position] == product(sizes)));
}

Value recomposeMatmul(GraphBuilder &b, IntegerMatmulOp op, Value lhsScale, Value rhsScale) {
  const Side lhs(op.getLhs(), op.getLhsZero()), rhs(op.getRhs(), op.getRhsZero());
  const int64_t rank = rankOf(op.getResult());
  if (!lhs.dynamic || !lhs.hasScale(lhsScale) || !rhs.hasScale(rhsScale) ||
      !liesAlong(rhsScale, rank, rank - 1) || (!rhs.dynamic && rankOf(rhs.bytes) != 2))
    return {};
  Value weight =
      rhs.dynamic ? rhs.rounded(b) : dequantizeStored(b, rhs.bytes, rhsScale, rhs.zero, {1});
  return weight ? b.op<MatmulOp>(lhs.rounded(b), weight) : Value();
}

/// The left operand is bytes of the model's own, and its scale has been folded into the weight's.
Value recomposeStatic(GraphBuilder &b, IntegerMatmulOp op, Value scales) {
  const std::optional<double> zero = constantScalar(op.getLhsZero());
  const int64_t rank = rankOf(op.getResult());
  Value weight = zero && rankOf(op.getRhs()) == 2 && liesAlong(scales, rank, rank - 1)
                     ? dequantizeStored(b, op.getRhs(), scales, op.getRhsZero(), {1})
                     : Value();
  if (!weight)
    return {};
  const Type type = toType(b.context(), {1, int16_t(*zero), dtypeOf(op.getLhs())});
  return b.op<MatmulOp>(b.op<DequantizeOp>(op.getLhs(), type), weight);
}

/// The importer wraps an integer convolution in permutes, to give it channels last.
Value recomposeConv(GraphBuilder &b, PermuteOp after, Value inputScale, Value weightScale,
                    function_ref<Value()> bias) {
  auto op = after.getInput().getDefiningOp<IntegerConvOp>();
  auto before = op ? op.getInput().getDefiningOp<PermuteOp>() : nullptr;
  const int64_t rank = rankOf(after);
  IntList toFirst = iota(0, rank);
  if (before)
    std::rotate(toFirst.begin() + 1, toFirst.end() - 1, toFirst.end());
  if (!before || after.getPerm() != ArrayRef(toFirst) ||
      llvm::any_of(iota(0, rank), [&](int64_t i) { return before.getPerm()[toFirst[i]] != i; }))
    return {};
  const Side input(before.getInput(), op.getInputZero()),
      stored(op.getWeight(), op.getWeightZero());
  if (!input.dynamic || !input.hasScale(inputScale) || stored.dynamic ||
      !stored.hasScale(weightScale) || !liesAlong(weightScale, rank, 1))
    return {};
  Value weight = dequantizeStored(b, stored.bytes, weightScale, stored.zero, {0});
  if (!weight)
    return {};
  Sliding sliding = Sliding::of(op);
  sliding.layout = Layout::ChannelsFirst;
  Value rounded = input.rounded(b);
  return b.conv(rounded, b.permute(weight, toFirst), bias(), sliding, op.getGroups());
}

/// Integer sums, and what is added to them before they become floats.
struct Sums {
  static Sums under(Value floats) {
    auto cast = floats.getDefiningOp<CastOp>();
    if (!cast)
      return {};
    auto add = cast.getInput().getDefiningOp<AddOp>();
    if (!add)
      return {productOf(cast.getInput())};
    return productOf(add.getLhs()) ? Sums{productOf(add.getLhs()), add.getRhs()}
                                   : Sums{productOf(add.getRhs()), add.getLhs()};
  }
  static Operation *productOf(Value value) {
    auto permute = value.getDefiningOp<PermuteOp>();
    return value.getDefiningOp<IntegerMatmulOp>() ||
                   (permute && permute.getInput().getDefiningOp<IntegerConvOp>())
               ? value.getDefiningOp()
               : nullptr;
  }

  Operation *product = nullptr;
  Value addend = {};
};

/// cast(integer_matmul or integer_conv(a, b) + c) * scale_a * scale_b
///   -> (matmul or conv on floats) + cast(c) * scale_a * scale_b
LogicalResult recompose(MulOp op, PatternRewriter &rewriter) {
  SmallVector<Value> factors;
  for (Value operand : op.getOperands()) {
    auto inner = operand.getDefiningOp<MulOp>();
    llvm::append_range(factors, inner ? ValueRange(inner.getOperands()) : ValueRange(operand));
  }
  if (factors.size() > 3 || dtypeOf(op.getResult()) != DType::F32)
    return rewriter.notifyMatchFailure(op, "it is no product of two or three floats");
  IntList order = iota(0, int64_t(factors.size()));
  do {
    const Sums sums = Sums::under(factors[order[0]]);
    if (!sums.product)
      continue;
    GraphBuilder b(rewriter, sums.product->getLoc());
    Value first = factors[order[1]], last = factors[order.back()], addend = sums.addend, layer;
    auto takeAddend = [&] {
      Value scale = factors.size() == 2 ? first : b.mul(first, last);
      return b.mul(b.cast(std::exchange(addend, {}), DType::F32), scale);
    };
    // No other pass would make a bias of what is computed on each run.
    auto bias = [&]() -> Value {
      const Shape sizes = sizesOf(sums.product->getResult(0));
      const bool fits = addend && isStatic(sizesOf(addend)) &&
                        product(sizesOf(addend)) == sizes[1] &&
                        liesAlong(addend, int64_t(sizes.size()), 1);
      return fits ? b.reshape(takeAddend(), {sizes[1]}) : Value();
    };
    if (auto product = dyn_cast<IntegerMatmulOp>(sums.product))
      layer = factors.size() == 2 ? recomposeStatic(b, product, first)
                                  : recomposeMatmul(b, product, first, last);
    else if (factors.size() == 3)
      layer = recomposeConv(b, cast<PermuteOp>(sums.product), first, last, bias);
    if (layer)
      return replaceOp(rewriter, op, addend ? b.add(layer, takeAddend()) : layer);
  } while (std::next_permutation(order.begin(), order.end()));
  return rewriter.notifyMatchFailure(op, "the factors are not integer sums and their two scales");
}

struct RecomposeQuantized : impl::RecomposeQuantizedBase<RecomposeQuantized> {
  void runOnOperation() override {
    if (!holdsAny<IntegerMatmulOp, IntegerConvOp>(getOperation()))
      return;
    foldConstants(getOperation());
    RewritePatternSet patterns(&getContext());
    patterns.add(recompose);
    if (failed(applyPatterns(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::model
