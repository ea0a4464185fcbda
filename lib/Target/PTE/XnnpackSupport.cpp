#include "XnnpackSupport.h"
#include "StaticQuantization.h"
#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Ops/Scalars.h"

namespace mlir::model::pte {
namespace {

constexpr size_t kMaxXnnpackRank = 6;
constexpr int64_t kBlockMultiple = 32;

const char *misfit(Value value, bool mayBeBytes) {
  const Shape shape = sizesOf(value);
  if (dtypeOf(value) != DType::F32 && !(mayBeBytes && quantizationOf(value)))
    return "the elements are not f32";
  if (shape.size() > kMaxXnnpackRank)
    return "the rank is above 6";
  return llvm::is_contained(shape, 0) ? "a tensor is empty" : nullptr;
}

/// The operands from this one on are not tensors to XNNPACK.
unsigned firstParameter(Operation *op) {
  return isa<ReshapeOp, SliceOp, PadOp, ResizeOp, QuantizedLinearOp, QuantizedConvOp>(op)
             ? 1
             : op->getNumOperands();
}

bool hasConstantParameters(Operation *op) {
  return llvm::all_of(op->getOperands().drop_front(),
                      [](Value operand) { return isConstant(operand); });
}

bool allAre(Ints values, int64_t expected) {
  return llvm::all_of(values, [&](int64_t value) { return value == expected; });
}

constexpr const char *kOtherType = "it reads bytes as another type than they were written as";

const char *always(Operation *) { return nullptr; }

const char *clamped(Operation *op) {
  auto range = cast<ClampedOpInterface>(op);
  return range.getMin() < range.getMax() ? nullptr : "the clamp's range is empty";
}

const char *elu(Operation *op) {
  const float alpha = cast<EluOp>(op).getAlpha();
  return alpha > 0 && std::isnormal(alpha) ? nullptr : "alpha is not positive";
}

const char *leakyRelu(Operation *op) {
  return std::isfinite(cast<LeakyReluOp>(op).getAlpha()) ? nullptr : "alpha is not finite";
}

const char *weighted(Operation *op) {
  auto layer = cast<LayerOpInterface>(op);
  if (layer.getActivation() != Activation::None || layer.getResidual())
    return "an activation or a residual is fused into it";
  return isStatic(sizesOf(layer.getWeight())) ? clamped(op) : "the weight's sizes are dynamic";
}

const char *window(Operation *op) {
  auto sliding = cast<WindowOpInterface>(op);
  if (sliding.getLayout() != Layout::ChannelsLast)
    return "the layout is not channels-last";
  if (rankOf(sliding.getInput()) != 4)
    return "it does not have two spatial axes";
  if (sliding.getPadding() != Padding::Explicit)
    return "the pads depend on a dynamic size";
  return hasConstantParameters(op) ? nullptr : "the weight or the bias is not a constant";
}

const char *conv(Operation *op) { return window(op) ? window(op) : weighted(op); }

const char *convTranspose(Operation *op) {
  const OpInfo info(op);
  const auto &attrs = info.as<ConvTransposeAttrs>();
  for (auto [extra, stride] : llvm::zip(attrs.outputPadding, attrs.strides))
    if (extra >= stride)
      return "the output padding is not below the stride";
  return llvm::any_of(attrs.pads, [](int64_t pad) { return pad < 0; }) ? "a pad is negative"
                                                                       : window(op);
}

const char *pool(Operation *op) {
  const Pooling attrs = Pooling::of(cast<PoolOpInterface>(op));
  const Sliding &sliding = attrs.sliding;
  if (const char *reason = window(op))
    return reason;
  // XNNPACK would keep the pointers that it made for the last number.
  if (sizesOf(op->getOperand(0)).back() == kDynamic)
    return "the number of channels is dynamic";
  if (attrs.ceilMode)
    return "it rounds up over a dynamic size";
  if (allAre(attrs.kernel, 1) || !allAre(sliding.dilations, 1))
    return "the window is dilated or has one element";
  for (size_t i = 0; i < 2; ++i)
    if (sliding.strides[i] > attrs.kernel[i] ||
        std::max(sliding.pads[i], sliding.pads[2 + i]) >= attrs.kernel[i])
      return "a stride or a pad exceeds the window";
  return isa<AvgPoolOp>(op) && attrs.countPads ? "the padding counts towards the mean" : nullptr;
}

const char *scales(Value value) {
  std::optional<ConstantData> data = ConstantData::of(value);
  if (!data)
    return "the scales cannot be read";
  const Tensor tensor = data->aligned();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const auto scale = loadElement<float>(tensor, i);
    if (scale < 0 || !std::isnormal(scale))
      return "a scale is not positive";
  }
  return nullptr;
}

template <typename Op> const char *quantized(Op op) {
  if (!hasConstantParameters(op))
    return "the weight or the bias is not a constant";
  if (op.getBias() && dtypeOf(op.getBias()) != DType::F32)
    return "the bias is not f32";
  if (op.getZero())
    return "the weight has zero points";
  if (dtypeOf(op.getInput()) != dtypeOf(op.getResult()))
    return "only one of its input and its result is quantized";
  if (dtypeOf(op.getInput()) != DType::F32) {
    if (!isQuantizedAs(op.getInput(), op.getInputType()))
      return kOtherType;
    if (dtypeOf(op.getWeight()) != DType::I8 || !integerBiasOf(op))
      return "the weight does not have 8 bits, or its scales are out of range";
  }
  return weighted(op) ? weighted(op) : scales(op.getScale());
}

const char *quantizedLinear(Operation *op) {
  auto linear = cast<QuantizedLinearOp>(op);
  const int64_t group = linear.getGroupSize();
  const int64_t features = sizesOf(linear.getInput()).back();
  if (features == kDynamic || (linear.getBits() == 4 && features % 2))
    return "the number of features is dynamic or odd";
  if (group && (linear.getBits() != 4 || group % kBlockMultiple || features % group))
    return "only 4-bit weights have groups, which are whole and a multiple of 32";
  if (group && linear.getRounding() == InputRounding::None)
    return "a weight with groups needs an input that may be rounded";
  if (linear.getBias() && linear.getRounding() == InputRounding::None &&
      isFloat(dtypeOf(linear.getInput())))
    return "on an input that is not rounded, XNNPACK would scale the bias as a weight";
  return quantized(linear);
}

const char *quantizedConv(Operation *op) {
  return window(op) ? window(op) : quantized(cast<QuantizedConvOp>(op));
}

double scaleOf(Value value) { return quantizationOf(value)->scale; }

const char *within(double ratio, double least) {
  return ratio >= least && ratio < 256 ? nullptr : "the scales are too far apart";
}

const char *dequantize(Operation *op) {
  return isQuantizedAs(op->getOperand(0), cast<DequantizeOp>(op).getInputType()) ? nullptr
                                                                                 : kOtherType;
}

template <typename Op> const char *quantizedBinary(Operation *generic) {
  auto op = cast<Op>(generic);
  if (!isQuantizedAs(op.getLhs(), op.getLhsType()) || !isQuantizedAs(op.getRhs(), op.getRhsType()))
    return kOtherType;
  const double lhs = scaleOf(op.getLhs()), rhs = scaleOf(op.getRhs()), result = scaleOf(op);
  if (clamped(op) || isa<QuantizedMulOp>(generic))
    return clamped(op) ? clamped(op) : within(lhs * rhs / result, 0x1p-16);
  return within(lhs / result, 0x1p-10) ? within(lhs / result, 0x1p-10)
                                       : within(rhs / result, 0x1p-10);
}

const char *quantizedMaxPool(Operation *op) {
  auto greatest = cast<QuantizedMaxPoolOp>(op);
  return isQuantizedAs(greatest.getInput(), greatest.getInputType()) &&
                 greatest.getInputType() == greatest.getResultType()
             ? pool(op)
             : kOtherType;
}

const char *quantizedMean(Operation *op) {
  auto mean = cast<QuantizedMeanOp>(op);
  if (rankOf(mean) != 4 || mean.getFirst() != 1 || mean.getLast() != 3)
    return "it is not over the height and width of channels-last images";
  return isQuantizedAs(mean.getInput(), mean.getInputType())
             ? within(scaleOf(mean.getInput()) / scaleOf(mean), 0x1p-8)
             : kOtherType;
}

const char *matmul(Operation *op) {
  auto product = cast<MatmulOp>(op);
  const int64_t rank = rankOf(product.getLhs());
  return rank >= 3 && rank == rankOf(product.getRhs()) ? nullptr
                                                       : "the ranks differ or are below 3";
}

const char *softmax(Operation *op) {
  return int64_t(cast<SoftmaxOp>(op).getAxis()) == rankOf(op->getOperand(0)) - 1
             ? nullptr
             : "the axis is not the last";
}

const char *mean(Operation *op) {
  auto reduce = cast<ReduceMeanOp>(op);
  return rankOf(reduce.getInput()) == 4 && reduce.getKeepDims() && reduce.getAxes().size() == 2 &&
                 llvm::is_contained(reduce.getAxes(), 1) && llvm::is_contained(reduce.getAxes(), 2)
             ? nullptr
             : "it is not over the height and width of channels-last images";
}

const char *view(Operation *op) {
  if (!hasConstantParameters(op) || llvm::count(sizesOf(op->getResult(0)), kDynamic) > 1)
    return "more than one size is dynamic";
  return rankOf(op->getOperand(0)) && rankOf(op->getResult(0)) ? nullptr : "the rank is 0";
}

const char *permute(Operation *op) { return rankOf(op->getOperand(0)) ? nullptr : "the rank is 0"; }

const char *concat(Operation *op) {
  if (!llvm::all_equal(llvm::map_to_vector(op->getOperands(), quantizationOf)))
    return kOtherType;
  return op->getNumOperands() >= 2 && op->getNumOperands() <= kMostXnnpackParts
             ? nullptr
             : "it does not have from 2 to 5 parts";
}

const char *slice(Operation *op) {
  auto range = cast<SliceOp>(op);
  const Shape input = sizesOf(range.getInput());
  if (!hasConstantParameters(op) ||
      llvm::any_of(range.getAxes(), [&](int64_t axis) { return input[axis] == kDynamic; }))
    return "the range or the size of its axis is dynamic";
  return allAre(*constantInts(range.getSteps()), 1) ? permute(op) : "a step is not 1";
}

const char *pad(Operation *op) {
  auto padding = cast<PadOp>(op);
  if (padding.getMode() != PadMode::Constant || !hasConstantParameters(op))
    return "the mode, the amounts or the value are not constant";
  const IntList amounts = *constantInts(padding.getPads());
  return llvm::any_of(amounts, [](int64_t amount) { return amount < 0 || amount > INT32_MAX; })
             ? "it crops"
             : permute(op);
}

const char *resize(Operation *op) {
  const OpInfo info(op);
  const auto &attrs = info.as<ResizeAttrs>();
  const Shape from = sizesOf(op->getOperand(0)), to = sizesOf(op->getResult(0));
  if (attrs.mode != Interpolation::Linear || attrs.antialias || attrs.aspect != Aspect::Stretch ||
      !llvm::is_contained({Coordinates::HalfPixel, Coordinates::PytorchHalfPixel,
                           Coordinates::AlignCorners, Coordinates::Asymmetric},
                          attrs.coordinates))
    return "it is not a plain bilinear interpolation";
  if (from.size() != 4 || !hasConstantParameters(op) || !isStatic(from.slice(1, 4)) ||
      !isStatic(to.slice(1, 4)) || from[0] != to[0] || from[3] != to[3] || to[1] < 2 || to[2] < 2)
    return "it is not between static sizes of channels-last images";
  for (auto [i, axis] : llvm::enumerate(attrs.axes))
    if (Value factors = cast<ResizeOp>(op).getScales();
        factors && constantReal(factors, i).value_or(0) * double(from[axis]) != double(to[axis]))
      return "a scale does not give a whole size";
  return nullptr;
}

struct Row {
  const OpDef *op;
  const char *(*check)(Operation *);
};

// XNNPACK's sine and cosine are left out: they lose digits on the angles of a rotary embedding.
constexpr Row kRows[] = {
    {&ops::kAbs, always},
    {&ops::kAdd, clamped},
    {&ops::kAvgPool, pool},
    {&ops::kCeil, always},
    {&ops::kClamp, clamped},
    {&ops::kConcat, concat},
    {&ops::kConv, conv},
    {&ops::kConvTranspose, convTranspose},
    {&ops::kDequantize, dequantize},
    {&ops::kDiv, always},
    {&ops::kElu, elu},
    {&ops::kExp, always},
    {&ops::kFloor, always},
    {&ops::kGelu, always},
    {&ops::kHardSwish, always},
    {&ops::kLeakyRelu, leakyRelu},
    {&ops::kLinear, weighted},
    {&ops::kLog, always},
    {&ops::kMatmul, matmul},
    {&ops::kMax, always},
    {&ops::kMaxPool, pool},
    {&ops::kMin, always},
    {&ops::kMul, always},
    {&ops::kNeg, always},
    {&ops::kPad, pad},
    {&ops::kPermute, permute},
    {&ops::kQuantize, always},
    {&ops::kQuantizedAdd, quantizedBinary<QuantizedAddOp>},
    {&ops::kQuantizedConv, quantizedConv},
    {&ops::kQuantizedLinear, quantizedLinear},
    {&ops::kQuantizedMaxPool, quantizedMaxPool},
    {&ops::kQuantizedMean, quantizedMean},
    {&ops::kQuantizedMul, quantizedBinary<QuantizedMulOp>},
    {&ops::kReduceMean, mean},
    {&ops::kRefine, view},
    {&ops::kReshape, view},
    {&ops::kResize, resize},
    {&ops::kRsqrt, always},
    {&ops::kSigmoid, always},
    {&ops::kSlice, slice},
    {&ops::kSoftmax, softmax},
    {&ops::kSqrt, always},
    {&ops::kSqueeze, view},
    {&ops::kSub, always},
    {&ops::kTanh, always},
    {&ops::kUnsqueeze, view},
};

} // namespace

bool fitsXnnpack(Value value, bool mayBeBytes) { return !misfit(value, mayBeBytes); }

const char *xnnpackRefusal(Operation *op) {
  const Row *row = std::ranges::find(kRows, defOf(op), &Row::op);
  if (row == std::end(kRows))
    return "the back end has no such operator";
  const bool takesBytes =
      movesBytes(op) || std::string_view(row->op->name).find("quantize") != std::string_view::npos;
  for (Value tensor : op->getOperands().take_front(firstParameter(op)))
    if (const char *reason = misfit(tensor, takesBytes))
      return reason;
  const char *reason = misfit(op->getResult(0), takesBytes);
  return reason ? reason : row->check(op);
}

bool xnnpackCanOwn(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<LinearOp, ConvOp, ConvTransposeOp>(op))
    return use.getOperandNumber() > 0 && hasConstantParameters(op);
  return use.getOperandNumber() >= firstParameter(op);
}

const SupportTable &xnnpackOperators() {
  // ATen's portable kernels are scalar loops, so all but a view is worth a region of its own.
  static const auto rows = llvm::map_to_vector(kRows, [](const Row &row) {
    return SupportRow{row.op->name, [](const OpUse &) -> const char * { return nullptr; },
                      uint8_t(row.check == view ? 0 : SupportRow::Anchor)};
  });
  static const SupportTable table = {kXnnpack, rows};
  return table;
}

} // namespace mlir::model::pte
