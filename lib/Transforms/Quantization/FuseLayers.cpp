// The pass that forms the quantized operators, and its patterns for the layers.

#include "Quantization.h"
#include "model-mlir/Transforms/FoldConstants.h"
#include "model-mlir/Transforms/FoldShapes.h"

namespace mlir::model {
#define GEN_PASS_DEF_FUSEQUANTIZED
#include "model-mlir/Quantization/Passes.h.inc"

namespace {

bool hasOneScale(DequantizeWeightOp op) {
  return llvm::all_of(op.getOperands().drop_front(), [](Value value) {
    std::optional<ConstantData> data = ConstantData::of(value);
    const size_t width = byteWidth(dtypeOf(value));
    return data && !data->bytes().empty() &&
           llvm::equal(data->bytes().subspan(width),
                       data->bytes().first(data->bytes().size() - width));
  });
}

/// A weight in another order, or null if its scales would no longer be one for each row.
Value permutedWeight(PatternRewriter &rewriter, DequantizeWeightOp op, const IntList &perm) {
  if (op.getBits() != 8 || op.getGroupSize() != 0 || !isConstant(op.getWeight()) ||
      (perm[0] != 0 && !hasOneScale(op)))
    return {};
  GraphBuilder b(rewriter, op.getLoc());
  Value integers = b.permute(op.getWeight(), perm);
  auto perRow = [&](Value parameter) {
    return perm[0] == 0
               ? parameter
               : b.op<ExpandOp>(b.slice(parameter, 0, 0, 1), b.shape({sizesOf(integers)[0], 1}));
  };
  return b.rebuild(op, [&](DequantizeWeightOp copy) {
    copy.getWeightMutable().assign(integers);
    copy.getScaleMutable().assign(perRow(op.getScale()));
    if (op.getZero())
      copy.getZeroMutable().assign(perRow(op.getZero()));
    copy.setFeatures(sizesOf(integers).back());
  });
}

/// permute(dequantize_weight(w)) -> dequantize_weight(permute(w))
LogicalResult permuteWeight(PermuteOp op, PatternRewriter &rewriter) {
  auto weight = op.getInput().getDefiningOp<DequantizeWeightOp>();
  Value permuted = weight ? permutedWeight(rewriter, weight, IntList(op.getPerm())) : Value();
  return permuted ? replaceOp(rewriter, op, permuted)
                  : rewriter.notifyMatchFailure(op, "the input is no weight that keeps its scales");
}

/// reshape(dequantize_weight(w)) -> dequantize_weight(reshape(w))
/// A permutation that moves only sizes of 1, as a pointwise weight's does, has become a reshape.
LogicalResult reshapeWeight(ReshapeOp op, PatternRewriter &rewriter) {
  auto weight = op.getInput().getDefiningOp<DequantizeWeightOp>();
  const Shape sizes = sizesOf(op.getResult());
  if (!weight || weight.getBits() != 8 || weight.getGroupSize() != 0 || !isStatic(sizes) ||
      sizes.size() < 2 || sizes[0] != sizesOf(op.getInput())[0] || product(sizes) == 0)
    return rewriter.notifyMatchFailure(op, "the input is no weight that keeps its rows");
  GraphBuilder b(rewriter, weight.getLoc());
  Value integers = b.reshape(weight.getWeight(), {sizes.begin(), sizes.end()});
  return replaceOp(rewriter, op, b.rebuild(weight, [&](DequantizeWeightOp copy) {
    copy.getWeightMutable().assign(integers);
    copy.setFeatures(sizes.back());
  }));
}

/// linear(x, dequantize_weight(w)) {in_out} -> linear(x, dequantize_weight(permute(w))) {out_in}
LogicalResult transposeWeight(LinearOp op, PatternRewriter &rewriter) {
  auto weight = op.getWeight().getDefiningOp<DequantizeWeightOp>();
  Value rows = weight && op.getWeightLayout() == WeightLayout::InOut
                   ? permutedWeight(rewriter, weight, {1, 0})
                   : Value();
  if (!rows)
    return rewriter.notifyMatchFailure(op, "the weight is not [in, out] with one scale");
  rewriter.modifyOpInPlace(op, [&] {
    op.getWeightMutable().assign(rows);
    op.setWeightLayout(WeightLayout::OutIn);
  });
  return success();
}

/// dynamic_quantize(permute(x)) -> dynamic_quantize(x), where only the scale and zero point are
/// read
LogicalResult measureInPlace(DynamicQuantizeOp op, PatternRewriter &rewriter) {
  auto moved = op.getInput().getDefiningOp<PermuteOp>();
  if (!moved || !op.getResult().use_empty())
    return rewriter.notifyMatchFailure(op, "the input is not permuted, or the bytes are read");
  auto direct = GraphBuilder(rewriter, op.getLoc()).create<DynamicQuantizeOp>(moved.getInput());
  rewriter.replaceAllUsesWith(op.getScale(), direct.getScale());
  rewriter.replaceAllUsesWith(op.getZero(), direct.getZero());
  rewriter.eraseOp(op);
  return success();
}

/// gather(dequantize_weight(w), ids) -> quantized_gather(ids, w)
LogicalResult fuseGather(GatherOp op, PatternRewriter &rewriter) {
  auto weight = op.getInput().getDefiningOp<DequantizeWeightOp>();
  if (!weight || op.getAxis() != 0 || rankOf(weight) != 2)
    return rewriter.notifyMatchFailure(op, "it selects no rows of a quantized matrix");
  GraphBuilder b(rewriter, op.getLoc());
  return replaceOp(rewriter, op,
                   b.op<QuantizedGatherOp>(op.getIndices(), weight.getWeight(), weight.getScale(),
                                           weight.getZero(), weight.getFeatures(), weight.getBits(),
                                           weight.getGroupSize()));
}

/// A tensor as a quantized layer takes it: bytes and what they stand for, or floats.
struct Typed {
  /// Looks through a dequantize.
  static Typed of(Value value) {
    auto bytes = value ? value.getDefiningOp<DequantizeOp>() : nullptr;
    return bytes ? Typed{bytes.getInput(), bytes.getInputType()} : Typed{value};
  }

  Value value;
  Type type = {};
};

/// The shape rule knows which inputs go with which weights, so a layer is built to find out.
bool keepIfValid(PatternRewriter &rewriter, Operation *layer) {
  const bool isValid = followsShapeRule(layer);
  if (!isValid)
    rewriter.eraseOp(layer);
  return isValid;
}

/// linear(dequantize, fake_quantize or x, dequantize_weight(w)) -> quantized_linear(x, w)
LogicalResult fuseLinear(LinearOp op, PatternRewriter &rewriter) {
  auto weight = op.getWeight().getDefiningOp<DequantizeWeightOp>();
  if (!weight || dtypeOf(op.getInput()) != DType::F32 ||
      op.getWeightLayout() != WeightLayout::OutIn)
    return rewriter.notifyMatchFailure(op, "the weight is not quantized, or not laid out in rows");
  GraphBuilder b(rewriter, op.getLoc());
  const Typed residual = Typed::of(op.getResidual());
  auto fuses = [&](Typed input, InputRounding rounding, int64_t inputGroup = 0) {
    auto layer = b.create<QuantizedLinearOp>(
        input.value, weight.getWeight(), op.getBias(), residual.value, weight.getScale(),
        weight.getZero(), weight.getBits(), weight.getGroupSize(), rounding, inputGroup,
        op.getActivation(), op.getMin(), op.getMax(), input.type, residual.type);
    if (!keepIfValid(rewriter, layer))
      return false;
    // The kernel packs a weight only if it knows the features.
    if (Shape sizes = sizesOf(input.value); sizes.back() == kDynamic) {
      sizes.back() = weight.getFeatures();
      rewriter.setInsertionPoint(layer);
      layer.getInputMutable().assign(
          RefineOp::create(rewriter, op.getLoc(),
                           tensorType(b.context(), dtypeOf(input.value), sizes), input.value));
    }
    return succeeded(replaceOp(rewriter, op, layer));
  };
  const Typed bytes = Typed::of(op.getInput());
  auto rounded = op.getInput().getDefiningOp<FakeQuantizeOp>();
  if ((bytes.type && fuses(bytes, InputRounding::PerRow)) ||
      (rounded && fuses({rounded.getInput()}, rounded.getRounding(), rounded.getInputGroup())) ||
      fuses({op.getInput()}, InputRounding::None))
    return success();
  return rewriter.notifyMatchFailure(op, "the input is not rounded as the kernel would");
}

/// conv(dequantize or fake_quantize(x), dequantize_weight(w)) -> quantized_conv(x, w)
LogicalResult fuseConv(ConvOp op, PatternRewriter &rewriter) {
  auto weight = op.getWeight().getDefiningOp<DequantizeWeightOp>();
  if (!weight || dtypeOf(op.getInput()) != DType::F32 || op.getLayout() != Layout::ChannelsLast)
    return rewriter.notifyMatchFailure(op, "the weight is not quantized, or not laid out in rows");
  Typed input = Typed::of(op.getInput());
  if (auto rounded = op.getInput().getDefiningOp<FakeQuantizeOp>();
      rounded && rounded.getRounding() == InputRounding::PerTensor)
    input = {rounded.getInput()};
  else if (!input.type)
    return rewriter.notifyMatchFailure(op, "the input is not rounded as the kernel would");
  const Typed residual = Typed::of(op.getResidual());
  auto layer = GraphBuilder(rewriter, op.getLoc())
                   .create<QuantizedConvOp>(
                       input.value, weight.getWeight(), op.getBias(), residual.value,
                       weight.getScale(), weight.getZero(), op.getGroups(), op.getStrides(),
                       op.getDilations(), op.getPads(), op.getPadding(), op.getLayout(),
                       op.getActivation(), op.getMin(), op.getMax(), input.type, residual.type);
  return keepIfValid(rewriter, layer)
             ? replaceOp(rewriter, op, layer)
             : rewriter.notifyMatchFailure(op, "the kernel does not take the weight");
}

/// quantize(quantized layer) -> quantized layer {result_type}
template <typename Layer> LogicalResult absorbQuantize(QuantizeOp op, PatternRewriter &rewriter) {
  auto layer = op.getInput().getDefiningOp<Layer>();
  if (!layer || !layer->hasOneUse())
    return rewriter.notifyMatchFailure(op, "the input is no layer's that only this reads");
  rewriter.setInsertionPoint(layer);
  GraphBuilder b(rewriter, layer.getLoc());
  return replaceOp(rewriter, op,
                   b.rebuild(layer, [&](Layer copy) { copy.setResultType(op.getResultType()); }));
}

/// Vectors and scalars that no quantized operator took are no weights, and may become floats.
void foldSmallConstants(FunctionOpInterface function) {
  IRRewriter rewriter(function.getContext());
  for (Operation *op : undelegatedOps(function)) {
    if (!isa<DequantizeOp>(op) || rankOf(op->getResult(0)) > 1)
      continue;
    rewriter.setInsertionPoint(op);
    if (auto values = evaluateOnConstants(op, op->getOperand(0), SIZE_MAX))
      (void)replaceOp(rewriter, op, GraphBuilder(rewriter, op->getLoc()).constant(values->front()));
  }
}

/// One between conversions to and from bytes waits for the patterns that take those in.
LogicalResult fuseFloatLinear(LinearOp op, PatternRewriter &rewriter) {
  return Typed::of(op.getInput()).type || Typed::of(op.getResidual()).type
             ? rewriter.notifyMatchFailure(op, "an operand is made of bytes")
             : fuseLinear(op, rewriter);
}

LogicalResult fuse(FunctionOpInterface function, bool weightsOnly, bool tables) {
  if (!holdsAny<DequantizeWeightOp, DequantizeOp, QuantizeOp, FakeQuantizeOp>(function))
    return success();
  RewritePatternSet moving(function.getContext()), fusing(function.getContext());
  moving.add(measureInPlace).add(permuteWeight).add(reshapeWeight).add(transposeWeight);
  fusing.add(fuseGather).add(weightsOnly ? fuseFloatLinear : fuseLinear);
  if (!weightsOnly) {
    populateByteMovementPatterns(moving);
    populateByteOperatorPatterns(fusing, tables);
    fusing.add(fuseConv)
        .add(absorbQuantize<QuantizedLinearOp>)
        .add(absorbQuantize<QuantizedConvOp>);
  }
  for (RewritePatternSet *patterns : {&moving, &fusing}) {
    if (patterns == &fusing && !tables)
      dropIdentitiesOfBytes(function);
    hoistShapeReads(function);
    if (failed(applyPatterns(function, std::move(*patterns))))
      return failure();
    foldConstants(function);
  }
  if (!weightsOnly)
    foldSmallConstants(function);
  hoistShapeReads(function);
  eraseDeadOps(function);
  return success();
}

struct FuseQuantized : impl::FuseQuantizedBase<FuseQuantized> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachFunction(getOperation(), [&](FunctionOpInterface function) {
          return fuse(function, weightsOnly, !noTables);
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::model
