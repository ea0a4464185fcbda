// Writes a delegate's region as the graph that ExecuTorch hands to XNNPACK.

#include "Annotations.h"
#include "StaticQuantization.h"
#include "Write/Writers.h"
#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Ops/ShapeContext.h"
#include "model-mlir/PTE/Xnnpack_generated.h"

namespace mlir::model::pte {
namespace {

using flatbuffers::Offset;
using xnn::XNNDatatype;
using xnn::XNodeUnion;
using Id = uint32_t;
using Sizes = std::vector<uint32_t>;

// From XNNPACK's interface.
constexpr Id kAbsent = UINT32_MAX;
constexpr uint32_t kExternalInput = 1, kExternalOutput = 2;
constexpr uint32_t kTransposeWeights = 1, kAsymmetric = 4, kAlignCorners = 8, kKeepDims = 0x40;

/// The nodes that have nothing but their operands.
constexpr std::pair<const OpDef *, XNodeUnion> kPlainNodes[] = {
    {&ops::kAbs, XNodeUnion::XNNAbs},
    {&ops::kAdd, XNodeUnion::XNNAdd},
    {&ops::kCeil, XNodeUnion::XNNCeiling},
    {&ops::kClamp, XNodeUnion::XNNClamp},
    {&ops::kDequantize, XNodeUnion::XNNConvert},
    {&ops::kDiv, XNodeUnion::XNNDiv},
    {&ops::kExp, XNodeUnion::XNNExp},
    {&ops::kFloor, XNodeUnion::XNNFloor},
    {&ops::kGelu, XNodeUnion::XNNGelu},
    {&ops::kHardSwish, XNodeUnion::XNNHardswish},
    {&ops::kLog, XNodeUnion::XNNLog},
    {&ops::kMatmul, XNodeUnion::XNNBatchMatrixMultiply},
    {&ops::kMax, XNodeUnion::XNNMaximum},
    {&ops::kMin, XNodeUnion::XNNMinimum},
    {&ops::kMul, XNodeUnion::XNNMultiply},
    {&ops::kNeg, XNodeUnion::XNNNegate},
    {&ops::kQuantize, XNodeUnion::XNNConvert},
    {&ops::kQuantizedAdd, XNodeUnion::XNNAdd},
    {&ops::kQuantizedMean, XNodeUnion::XNNGlobalAvgPooling2d},
    {&ops::kQuantizedMul, XNodeUnion::XNNMultiply},
    {&ops::kReduceMean, XNodeUnion::XNNGlobalAvgPooling2d},
    {&ops::kRsqrt, XNodeUnion::XNNReciprocalSquareRoot},
    {&ops::kSigmoid, XNodeUnion::XNNSigmoid},
    {&ops::kSoftmax, XNodeUnion::XNNSoftmax},
    {&ops::kSqrt, XNodeUnion::XNNSquareRoot},
    {&ops::kSub, XNodeUnion::XNNSubtract},
    {&ops::kTanh, XNodeUnion::XNNTanh},
};

/// With 0 for a dynamic size.
Sizes staticSizes(Value value) {
  Sizes sizes;
  for (int64_t size : sizesOf(value))
    sizes.push_back(size == kDynamic ? 0 : size);
  return sizes;
}

class GraphWriter {
public:
  GraphWriter(DelegateOp delegate, DataStore &data) : delegate(delegate), data(data) {
    constants.push_back(xnn::CreateConstantDataOffset(builder));
  }

  Bytes write() {
    Block &body = delegate.getBody().front();
    std::vector<Id> inputs, outputs;
    for (Value argument : body.getArguments())
      inputs.push_back(define(argument, kExternalInput));
    for (Value result : body.back().getOperands())
      outputs.push_back(define(result, kExternalOutput));
    for (Operation &op : body.without_terminator())
      if (defOf(&op))
        writeNode(&op);
    xnn::FinishXNNGraphBuffer(builder, xnn::CreateXNNGraphDirect(builder, "0", &nodes, &values,
                                                                 inputs.size() + outputs.size(),
                                                                 &inputs, &outputs, &constants));
    return std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()));
  }

private:
  Offset<xnn::XNNTensorValue> tensor(XNNDatatype type, const Shape &shape, uint32_t constant = 0,
                                     uint32_t external = 0) {
    const Sizes sizes(shape.begin(), shape.end());
    // The externals come first, so their numbers are their positions among the call's arguments.
    const Id id = values.size();
    return xnn::CreateXNNTensorValueDirect(builder, type, sizes.size(), &sizes, constant,
                                           external ? id : kAbsent, external, id);
  }
  template <typename T> Id add(Offset<T> value) {
    values.push_back(
        xnn::CreateXValue(builder, xnn::XValueUnionTraits<T>::enum_value, value.Union()));
    return values.size() - 1;
  }
  template <typename T> Id addQuantized(Offset<xnn::XNNTensorValue> value, Offset<T> parameters) {
    return add(xnn::CreateXNNQuantizedTensorValue(
        builder, value, xnn::XNNQuantParamsTraits<T>::enum_value, parameters.Union()));
  }

  Id define(Value value, uint32_t external = 0) {
    const std::optional<Uniform> type = quantizationOf(value);
    const auto defined =
        tensor(type ? XNNDatatype::xnn_datatype_qint8 : XNNDatatype::xnn_datatype_fp32,
               boundsOf(value), 0, external);
    return ids[value] = type ? addQuantized(defined, xnn::CreatePerTensorQuant(builder, type->scale,
                                                                               type->zeroPoint))
                             : add(defined);
  }
  Id idOf(Value value) { return ids.contains(value) ? ids[value] : define(value); }

  uint32_t addConstant(Bytes bytes, uint64_t packing = 0) {
    constants.push_back(xnn::CreateConstantDataOffsetDirect(builder, UINT64_MAX, bytes.size(),
                                                            data.addNamed(bytes, packing).c_str()));
    return constants.size() - 1;
  }
  Bytes bytesOf(Value constant) { return data.hold(*ConstantData::of(constant)); }

  /// Stands for all that decides how an operator's weight is packed, besides its bytes and its
  /// bias.
  template <typename Op> static uint64_t packingOf(Op op) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    stream << op->getName() << op.getWeight().getType();
    if constexpr (std::is_same_v<Op, LinearOp>)
      stream << op.getWeightLayoutAttr();
    else if constexpr (std::is_same_v<Op, QuantizedLinearOp>)
      stream << op.getGroupSizeAttr() << op.getRoundingAttr();
    else
      stream << op.getGroupsAttr() << op.getStridesAttr() << op.getDilationsAttr()
             << op.getPadsAttr();
    if constexpr (llvm::is_one_of<Op, QuantizedConvOp, QuantizedLinearOp>::value)
      stream << op.getInputType() << op.getResultType();
    return mixHash(0, pte::bytesOf(text));
  }

  Id floats(Value value, uint64_t packing = 0) {
    if (!value)
      return kAbsent;
    return isConstant(value) ? add(tensor(XNNDatatype::xnn_datatype_fp32, sizesOf(value),
                                          addConstant(bytesOf(value), packing)))
                             : idOf(value);
  }

  template <typename Op> Id biasOf(Op op) {
    if constexpr (llvm::is_one_of<Op, QuantizedConvOp, QuantizedLinearOp>::value) {
      if (op.getBias() && quantizationOf(op.getInput())) {
        auto held = [&](const auto &list) {
          const Bytes bytes = std::as_bytes(std::span(list));
          return addConstant(data.hold(std::vector(bytes.begin(), bytes.end())));
        };
        const auto [scales, steps] = *integerBiasOf(op);
        const auto bias =
            tensor(XNNDatatype::xnn_datatype_qcint32, sizesOf(op.getBias()), held(steps));
        const std::vector<float> noScales;
        return addQuantized(bias, xnn::CreatePerChannelQuantDirect(builder, &noScales, held(scales),
                                                                   scales.size()));
      }
    }
    return floats(op.getBias());
  }

  /// The format has [out, height, width, in / groups], as for an ordinary convolution.
  Id transposedFilter(ConvTransposeOp op) {
    const Shape from = sizesOf(op.getWeight());
    const int64_t inputs = from[0] / op.getGroups(), taps = from[1] * from[2], outputs = from[3];
    const Bytes source = bytesOf(op.getWeight());
    std::vector<std::byte> target;
    target.reserve(source.size());
    for (int64_t first = 0; first < from[0]; first += inputs)
      for (int64_t output = 0; output < outputs; ++output)
        for (int64_t tap = 0; tap < taps; ++tap)
          for (int64_t input = first; input < first + inputs; ++input)
            llvm::append_range(target,
                               source.subspan(((input * taps + tap) * outputs + output) * 4, 4));
    return add(tensor(XNNDatatype::xnn_datatype_fp32,
                      {outputs * op.getGroups(), from[1], from[2], inputs},
                      addConstant(data.hold(std::move(target)), packingOf(op))));
  }

  /// The scales of groups are stored as bf16, and those of whole rows as f32.
  Bytes scalesOf(Value value, DType stored) {
    if (dtypeOf(value) == stored)
      return bytesOf(value);
    std::optional<ConstantData> scales = ConstantData::of(value);
    const Tensor source = scales->aligned();
    std::vector<std::byte> bytes(source.size() * byteWidth(stored));
    for (int64_t i = 0; i < source.size(); ++i)
      storeElement({stored, source.shape, bytes.data()}, i, loadElement<float>(source, i));
    return data.hold(std::move(bytes));
  }

  template <typename Op> Id quantizedFilter(Op op, int64_t bits, int64_t groupSize) {
    Value scale = op.getScale();
    const Bytes scales = scalesOf(scale, groupSize ? DType::BF16 : DType::F32);
    Shape shape = sizesOf(op.getWeight());
    shape.back() *= 8 / bits;
    const auto filter =
        tensor(groupSize   ? XNNDatatype::xnn_datatype_qbint4
               : bits == 4 ? XNNDatatype::xnn_datatype_qcint4
                           : XNNDatatype::xnn_datatype_qcint8,
               shape, addConstant(bytesOf(op.getWeight()), packingOf(op) ^ data.hashOf(scales)));
    const uint32_t buffer = addConstant(scales), count = product(sizesOf(scale));
    const std::vector<float> noScales;
    return groupSize ? addQuantized(filter, xnn::CreatePerChannelGroupQuantDirect(
                                                builder, &noScales, groupSize, buffer, count))
                     : addQuantized(filter, xnn::CreatePerChannelQuantDirect(builder, &noScales,
                                                                             buffer, count));
  }

  /// The input of a quantized layer. Floats are rounded to 8 bits over their last `axes`.
  Id rounded(Value value, int32_t axes) {
    if (quantizationOf(value))
      return idOf(value);
    auto [entry, isNew] = roundedIds.try_emplace({value, axes});
    if (isNew) {
      const auto bytes = tensor(XNNDatatype::xnn_datatype_qdint8, boundsOf(value));
      entry->second = addQuantized(bytes, xnn::CreatePerTokenDynamicQuant(builder, axes));
      node(XNodeUnion::XNNConvert, xnn::Create_XNNNode1x1(builder, idOf(value), entry->second));
    }
    return entry->second;
  }

  /// `clamped` is the operator whose range the node has, if it has one.
  template <typename T> void node(XNodeUnion kind, Offset<T> body, Operation *clamped = nullptr) {
    Offset<xnn::OutputMinMax> range;
    if (auto bounds = dyn_cast_or_null<ClampedOpInterface>(clamped); bounds && isClamped(bounds))
      range = xnn::CreateOutputMinMax(builder, bounds.getMin(), bounds.getMax());
    nodes.push_back(xnn::CreateXNode(builder, kind, body.Union(), nodes.size(), range));
  }

  template <typename Op>
  void writeLinear(Op op, Id input, Id filter, Id output, uint32_t flags = 0) {
    const Id bias = biasOf(op);
    node(XNodeUnion::XNNFullyConnected,
         xnn::CreateXNNFullyConnected(builder, input, filter, bias, output, flags), op);
  }

  template <typename Op>
  void writeConv(Op op, Id input, Id filter, Id output, ArrayRef<int64_t> outputPadding = {0, 0}) {
    constexpr bool kTransposed = std::is_same_v<Op, ConvTransposeOp>;
    const Id bias = biasOf(op);
    const ArrayRef<int64_t> pads = op.getPads(), strides = op.getStrides(),
                            dilations = op.getDilations();
    const Shape weight = sizesOf(op.getWeight());
    const int64_t groups = op.getGroups(), leading = weight[0] / groups;
    node(kTransposed ? XNodeUnion::XNNConvTranspose2d : XNodeUnion::XNNConv2d,
         xnn::Create_XNNNodeConv(builder, pads[0], pads[3], pads[2], pads[1], weight[1], weight[2],
                                 strides[0], strides[1], dilations[0], dilations[1],
                                 kTransposed ? leading : weight[3],
                                 kTransposed ? weight[3] : leading, groups, outputPadding[0],
                                 outputPadding[1], input, filter, bias, output),
         op);
  }

  void writeLayer(Operation *op, Id input, Id output) {
    if (auto linear = dyn_cast<LinearOp>(op)) {
      writeLinear(linear, input, floats(linear.getWeight(), packingOf(linear)), output,
                  linear.getWeightLayout() == WeightLayout::InOut ? kTransposeWeights : 0);
    } else if (auto layer = dyn_cast<QuantizedLinearOp>(op)) {
      input = layer.getRounding() == InputRounding::None ? input : rounded(layer.getInput(), 1);
      writeLinear(layer, input, quantizedFilter(layer, layer.getBits(), layer.getGroupSize()),
                  output);
    } else if (auto conv = dyn_cast<ConvOp>(op)) {
      writeConv(conv, input, floats(conv.getWeight(), packingOf(conv)), output);
    } else if (auto quantized = dyn_cast<QuantizedConvOp>(op)) {
      input = rounded(quantized.getInput(), 3);
      writeConv(quantized, input, quantizedFilter(quantized, 8, 0), output);
    } else {
      auto transposed = cast<ConvTransposeOp>(op);
      writeConv(transposed, input, transposedFilter(transposed), output,
                transposed.getOutputPadding());
    }
  }

  void writeSlice(SliceOp op, Id input, Id output) {
    const Shape from = sizesOf(op.getInput());
    Sizes offsets(from.size()), sizes = staticSizes(op.getInput());
    const IntList starts = *constantInts(op.getStarts()), ends = *constantInts(op.getEnds());
    for (auto [axis, start, end] : llvm::zip(op.getAxes(), starts, ends)) {
      const auto [first, count] = resolveSlice(from[axis], start, end, 1);
      offsets[axis] = first.value();
      sizes[axis] = count.value();
    }
    node(XNodeUnion::XNNStaticSlice,
         xnn::CreateXNNStaticSliceDirect(builder, sizes.size(), &offsets, &sizes, input, output));
  }

  void writePad(PadOp op, Id input, Id output) {
    Sizes before(rankOf(op)), after(rankOf(op));
    const IntList amounts = *constantInts(op.getPads());
    for (auto [i, axis] : llvm::enumerate(op.getAxes())) {
      before[axis] = amounts[i];
      after[axis] = amounts[op.getAxes().size() + i];
    }
    const double fill = op.getValue() ? constantScalar(op.getValue()).value_or(0) : 0;
    node(XNodeUnion::XNNStaticConstantPad,
         xnn::CreateXNNStaticConstantPadDirect(builder, &before, &after, float(fill), input,
                                               output));
  }

  void writeConcat(ConcatOp op, Id output) {
    constexpr XNodeUnion kKinds[] = {XNodeUnion::XNNConcatenate2, XNodeUnion::XNNConcatenate3,
                                     XNodeUnion::XNNConcatenate4, XNodeUnion::XNNConcatenate5};
    std::array<Id, 5> parts = {kAbsent, kAbsent, kAbsent, kAbsent, kAbsent};
    for (auto [id, part] : llvm::zip(parts, op.getInputs()))
      id = idOf(part);
    node(kKinds[op.getNumOperands() - 2],
         xnn::Create_XNNCat(builder, op.getAxis(), parts[0], parts[1], parts[2], parts[3], output,
                            parts[4]));
  }

  void writeNode(Operation *op) {
    const Id input = idOf(op->getOperand(0)), output = idOf(op->getResult(0));
    const Sizes result = staticSizes(op->getResult(0));
    if (const auto *plain =
            std::ranges::find(kPlainNodes, defOf(op), &std::pair<const OpDef *, XNodeUnion>::first);
        plain != std::end(kPlainNodes)) {
      if (op->getNumOperands() == 2)
        node(plain->second, xnn::Create_XNNNode2x1(builder, input, idOf(op->getOperand(1)), output),
             op);
      else
        node(plain->second,
             xnn::Create_XNNNode1x1(builder, input, output,
                                    isa<QuantizedMeanOp, ReduceMeanOp>(op) ? kKeepDims : 0),
             op);
    } else if (auto elu = dyn_cast<EluOp>(op)) {
      node(XNodeUnion::XNNELU, xnn::CreateXNNELU(builder, elu.getAlpha(), input, output));
    } else if (auto leaky = dyn_cast<LeakyReluOp>(op)) {
      node(XNodeUnion::XNNLeakyReLU,
           xnn::CreateXNNLeakyReLU(builder, leaky.getAlpha(), input, output));
    } else if (auto pool = dyn_cast<PoolOpInterface>(op)) {
      const ArrayRef<int64_t> pads = pool.getPads(), kernel = pool.getKernel(),
                              strides = pool.getStrides();
      node(isa<AvgPoolOp>(op) ? XNodeUnion::XNNAvgPooling2d : XNodeUnion::XNNMaxPooling2d,
           xnn::Create_XNNPooling2D(builder, pads[0], pads[3], pads[2], pads[1], kernel[0],
                                    kernel[1], strides[0], strides[1], 1, 1, input, output));
    } else if (auto permute = dyn_cast<PermuteOp>(op)) {
      const Sizes perm(permute.getPerm().begin(), permute.getPerm().end());
      node(XNodeUnion::XNNStaticTranspose,
           xnn::CreateXNNStaticTransposeDirect(builder, perm.size(), &perm, input, output));
    } else if (hasFlag(op, OpFlags::View)) {
      node(XNodeUnion::XNNStaticReshape,
           xnn::CreateXNNStaticReshapeDirect(builder, result.size(), &result, input, output));
    } else if (auto resize = dyn_cast<ResizeOp>(op)) {
      const uint32_t flags = resize.getCoordinates() == Coordinates::AlignCorners ? kAlignCorners
                             : resize.getCoordinates() == Coordinates::Asymmetric ? kAsymmetric
                                                                                  : 0;
      node(XNodeUnion::XNNStaticResizeBilinear2D,
           xnn::CreateXNNStaticResizeBilinear2D(builder, result[1], result[2], input, output,
                                                flags));
    } else if (auto slice = dyn_cast<SliceOp>(op)) {
      writeSlice(slice, input, output);
    } else if (auto pad = dyn_cast<PadOp>(op)) {
      writePad(pad, input, output);
    } else if (auto concat = dyn_cast<ConcatOp>(op)) {
      writeConcat(concat, output);
    } else {
      writeLayer(op, input, output);
    }
  }

  DelegateOp delegate;
  DataStore &data;
  flatbuffers::FlatBufferBuilder builder;
  std::vector<Offset<xnn::XValue>> values;
  std::vector<Offset<xnn::XNode>> nodes;
  std::vector<Offset<xnn::ConstantDataOffset>> constants;
  DenseMap<Value, Id> ids;
  DenseMap<std::pair<Value, int32_t>, Id> roundedIds;
};

} // namespace

std::vector<std::byte> writeXnnpackGraph(DelegateOp delegate, DataStore &data) {
  GraphWriter writer(delegate, data);
  const Bytes graph = writer.write();
  constexpr uint16_t kHeader = 30;
  constexpr uint32_t kGraphOffset = 32;
  // The constants are named data, so the part of the blob that could hold them is empty.
  const uint32_t end = llvm::alignTo(kGraphOffset + graph.size(), 16);
  std::vector<std::byte> blob(4);
  llvm::append_range(blob, bytesOf("XH00"));
  appendLittleEndian(blob, kHeader);
  for (uint32_t field : {kGraphOffset, uint32_t(graph.size()), end})
    appendLittleEndian(blob, field);
  appendLittleEndian(blob, uint64_t(0));
  blob.resize(kGraphOffset);
  llvm::append_range(blob, graph);
  blob.resize(end);
  return blob;
}

} // namespace mlir::model::pte
