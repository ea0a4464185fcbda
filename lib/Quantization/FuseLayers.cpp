// The pass that forms the quantized operators, and its patterns for the layers.

#include "Quantization.h"

namespace mlir::model {
namespace {

Attrs attrsOf(Operation *op, ArrayRef<StringRef> without = {}) {
  Attrs attrs;
  for (NamedAttribute attribute : op->getAttrs())
    if (!llvm::is_contained(without, attribute.getName().getValue()))
      attrs.emplace_back(attribute.getName().getValue(), attribute.getValue());
  return attrs;
}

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
    return !parameter || perm[0] == 0
               ? parameter
               : b.op("expand", {b.slice(parameter, 0, 0, 1), b.shape({sizesOf(integers)[0], 1})});
  };
  return b
      .rebuild(op, {integers, perRow(op.getScale()), perRow(op.getZero())},
               {{"features", sizesOf(integers).back()}})
      ->getResult(0);
}

LogicalResult permuteWeight(PermuteOp op, PatternRewriter &rewriter) {
  auto weight = op.getInput().getDefiningOp<DequantizeWeightOp>();
  Value permuted = weight ? permutedWeight(rewriter, weight, IntList(op.getPerm())) : Value();
  return permuted ? replaceOp(rewriter, op, permuted)
                  : rewriter.notifyMatchFailure(op, "the input is no weight that keeps its scales");
}

/// A permutation that moves only sizes of 1, as a pointwise weight's does, has become a reshape.
LogicalResult reshapeWeight(ReshapeOp op, PatternRewriter &rewriter) {
  auto weight = op.getInput().getDefiningOp<DequantizeWeightOp>();
  const Shape sizes = sizesOf(op.getResult());
  if (!weight || weight.getBits() != 8 || weight.getGroupSize() != 0 || !isStatic(sizes) ||
      sizes.size() < 2 || sizes[0] != sizesOf(op.getInput())[0] || product(sizes) == 0)
    return rewriter.notifyMatchFailure(op, "the input is no weight that keeps its rows");
  GraphBuilder b(rewriter, weight.getLoc());
  Value integers = b.reshape(weight.getWeight(), {sizes.begin(), sizes.end()});
  return replaceOp(rewriter, op,
                   b.rebuild(weight, {integers, weight.getScale(), weight.getZero()},
                             {{"features", sizes.back()}})
                       ->getResult(0));
}

LogicalResult transposeWeight(LinearOp op, PatternRewriter &rewriter) {
  auto weight = op.getWeight().getDefiningOp<DequantizeWeightOp>();
  Value rows = weight && op.getWeightLayout() == "in_out" ? permutedWeight(rewriter, weight, {1, 0})
                                                          : Value();
  if (!rows)
    return rewriter.notifyMatchFailure(op, "the weight is not [in, out] with one scale");
  rewriter.modifyOpInPlace(op, [&] {
    op.getWeightMutable().assign(rows);
    op.setWeightLayout("out_in");
  });
  return success();
}

LogicalResult fuseGather(GatherOp op, PatternRewriter &rewriter) {
  auto weight = op.getInput().getDefiningOp<DequantizeWeightOp>();
  if (!weight || op.getAxis() != 0 || rankOf(weight) != 2)
    return rewriter.notifyMatchFailure(op, "it selects no rows of a quantized matrix");
  return replaceOp(
      rewriter, op,
      GraphBuilder(rewriter, op.getLoc())
          .op("quantized_gather",
              {op.getIndices(), weight.getWeight(), weight.getScale(), weight.getZero()},
              attrsOf(weight)));
}

template <typename Op> LogicalResult fuseLayer(Op op, PatternRewriter &rewriter) {
  constexpr bool kIsConv = std::is_same_v<Op, ConvOp>;
  auto weight = op.getWeight().template getDefiningOp<DequantizeWeightOp>();
  if (!weight || dtypeOf(op.getInput()) != DType::F32 ||
      op->template getAttrOfType<StringAttr>(kIsConv ? "layout" : "weight_layout") !=
          (kIsConv ? "channels_last" : "out_in"))
    return rewriter.notifyMatchFailure(op, "the weight is not quantized, or not laid out in rows");
  GraphBuilder b(rewriter, op.getLoc());
  Attrs attrs = attrsOf(op, {"weight_layout", "operandSegmentSizes"});
  if (!kIsConv)
    attrs.append(attrsOf(weight, {"features"}));
  Value residual = op.getResidual();
  if (auto bytes = residual ? residual.getDefiningOp<DequantizeOp>() : nullptr) {
    residual = bytes.getInput();
    attrs.emplace_back("residual_type", bytes.getInputTypeAttr());
  }
  // The shape rule knows which inputs go with which weights.
  auto fuses = [&](Value input, const Attrs &more) {
    Attrs all = attrs;
    all.append(more);
    Result<Operation *> layer = b.tryCreate(
        kIsConv ? "quantized_conv" : "quantized_linear",
        {input, weight.getWeight(), op.getBias(), residual, weight.getScale(), weight.getZero()},
        all);
    if (!layer.ok())
      return false;
    // The kernel packs a weight only if it knows the features.
    if (Shape sizes = sizesOf(input); !kIsConv && sizes.back() == kDynamic) {
      sizes.back() = int64_t(weight.getFeatures());
      rewriter.setInsertionPoint(*layer);
      (*layer)->setOperand(0,
                           RefineOp::create(rewriter, op.getLoc(),
                                            tensorType(b.context(), dtypeOf(input), sizes), input));
    }
    return succeeded(replaceOp(rewriter, op, (*layer)->getResult(0)));
  };
  if (auto bytes = op.getInput().template getDefiningOp<DequantizeOp>();
      bytes && fuses(bytes.getInput(), {{"input_type", bytes.getInputTypeAttr()}}))
    return success();
  if (auto rounded = op.getInput().template getDefiningOp<FakeQuantizeOp>();
      rounded && (!kIsConv || rounded.getRounding() == "per_tensor") &&
      fuses(rounded.getInput(), kIsConv ? Attrs() : attrsOf(rounded)))
    return success();
  return !kIsConv && fuses(op.getInput(), {{"rounding", "none"}})
             ? success()
             : rewriter.notifyMatchFailure(op, "the input is not rounded as the kernel would");
}

LogicalResult absorbQuantize(QuantizeOp op, PatternRewriter &rewriter) {
  Operation *layer = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<QuantizedLinearOp, QuantizedConvOp>(layer) || !layer->hasOneUse())
    return rewriter.notifyMatchFailure(op, "the input is no layer's that only this reads");
  rewriter.setInsertionPoint(layer);
  return replaceOp(
      rewriter, op,
      GraphBuilder(rewriter, layer->getLoc())
          .rebuild(layer, OpInfo(layer).operands, {{"result_type", op.getResultTypeAttr()}})
          ->getResult(0));
}

/// Vectors and scalars that no quantized operator took are no weights, and may become floats.
void foldSmallConstants(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  for (Operation *op : undelegatedOps(function)) {
    if (!isa<DequantizeOp>(op) || rankOf(op->getResult(0)) > 1)
      continue;
    rewriter.setInsertionPoint(op);
    if (auto values = evaluateOnConstants(op, op->getOperand(0), SIZE_MAX))
      (void)replaceOp(rewriter, op, GraphBuilder(rewriter, op->getLoc()).constant(values->front()));
  }
}

LogicalResult fuse(func::FuncOp function) {
  if (!holdsAny<DequantizeWeightOp, DequantizeOp, QuantizeOp, FakeQuantizeOp>(function))
    return success();
  RewritePatternSet moving(function.getContext()), fusing(function.getContext());
  populateByteMovementPatterns(moving);
  moving.add(permuteWeight).add(reshapeWeight).add(transposeWeight);
  populateByteOperatorPatterns(fusing);
  fusing.add(fuseGather).add(fuseLayer<LinearOp>).add(fuseLayer<ConvOp>).add(absorbQuantize);
  for (RewritePatternSet *patterns : {&moving, &fusing}) {
    hoistShapeReads(function);
    if (failed(applyPatterns(function, std::move(*patterns))))
      return failure();
    foldConstants(function);
  }
  foldSmallConstants(function);
  hoistShapeReads(function);
  eraseDeadOps(function);
  return success();
}

struct FuseQuantized : PassWrapper<FuseQuantized, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FuseQuantized)

  StringRef getArgument() const override { return "fuse-quantized"; }
  StringRef getDescription() const override {
    return "Turns float operators on dequantized operands into quantized operators";
  }

  void runOnOperation() override {
    if (failed(forEachFunction(getOperation(), fuse)))
      signalPassFailure();
  }
};

} // namespace

std::unique_ptr<Pass> createFuseQuantized() { return std::make_unique<FuseQuantized>(); }

} // namespace mlir::model
