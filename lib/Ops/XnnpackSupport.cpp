#include "model-mlir/Ops/SupportTable.h"

namespace model_mlir {
namespace {

constexpr size_t kXnnpackMaxRank = 6;

const char *firstIsFloats(const OpUse &use) {
  return use.operands[0].type == DType::F32 ? nullptr : "the elements are not f32";
}

/// A weight of 16 bits is widened before it is packed.
bool isPackedWeight(const OpUse &use, size_t operand) {
  return operand == 1 && use.op.operand(1).types == kWeightTypes && use.operands[1].owned &&
         (!use.has(2) || use.operands[2].owned);
}

const char *floats(const OpUse &use) {
  for (size_t i = 0; i < use.operands.size(); ++i) {
    if (!use.has(i) || use.op.operand(i).readByRule)
      continue;
    if (use.operands[i].type != DType::F32 && !isPackedWeight(use, i))
      return "the elements are not f32";
    if (use.operands[i].shape.size() > kXnnpackMaxRank)
      return "the rank is above 6";
  }
  return nullptr;
}

template <typename Attrs> const char *clamped(const OpUse &use) {
  const auto &attrs = use.attrs.as<Attrs>();
  return attrs.min < attrs.max ? floats(use) : "the clamp's range is empty";
}

const char *elu(const OpUse &use) {
  float alpha = use.attrs.as<EluAttrs>().alpha;
  return alpha > 1e-30F && alpha < 1e30F ? floats(use) : "alpha is not positive";
}

template <typename Attrs> const char *weighted(const OpUse &use) {
  if (use.attrs.as<Attrs>().activation != Activation::None || use.has(3))
    return "an activation or a residual is fused into it";
  if (std::ranges::count(use.operands[1].shape, 0))
    return "the weight is empty";
  return clamped<Attrs>(use);
}

template <typename Attrs> const char *window(const OpUse &use) {
  const auto &attrs = use.attrs.as<Attrs>();
  if (attrs.layout != Layout::ChannelsLast)
    return "the layout is not channels-last";
  if (use.operands[0].shape.size() > 4)
    return "there are three spatial axes";
  return attrs.padding == Padding::SameLower ? "the padding is same_lower over a dynamic size"
                                             : floats(use);
}

const char *ownsWeights(const OpUse &use) {
  return use.operands[1].owned && (!use.has(2) || use.operands[2].owned)
             ? nullptr
             : "the weight or the bias is not a constant";
}

const char *conv(const OpUse &use) {
  for (auto *check : {window<ConvAttrs>, weighted<ConvAttrs>, ownsWeights})
    if (const char *reason = check(use))
      return reason;
  return nullptr;
}

const char *convTranspose(const OpUse &use) {
  const auto &attrs = use.attrs.as<ConvTransposeAttrs>();
  if (const char *reason = window<ConvTransposeAttrs>(use))
    return reason;
  for (size_t i = 0; i < attrs.strides.size(); ++i)
    if (attrs.outputPadding[i] >= attrs.strides[i])
      return "the output padding is not below the stride";
  if (std::ranges::any_of(attrs.pads, [](int64_t pad) { return pad < 0; }))
    return "a pad is negative";
  return std::ranges::count(use.operands[1].shape, 0) ? "the weight is empty" : ownsWeights(use);
}

bool allAre(Ints values, int64_t expected) {
  return std::ranges::all_of(values, [&](int64_t value) { return value == expected; });
}

const char *pool(const OpUse &use) {
  const auto &attrs = use.attrs.as<PoolAttrs>();
  if (const char *reason = window<PoolAttrs>(use))
    return reason;
  if (attrs.ceilMode)
    return "it rounds up over a dynamic size";
  if (allAre(attrs.kernel, 1) || !allAre(attrs.dilations, 1))
    return "the window is dilated or has one element";
  for (size_t i = 0, count = attrs.kernel.size(); i < count; ++i)
    if (attrs.strides[i] > attrs.kernel[i] ||
        std::max(attrs.pads[i], attrs.pads[count + i]) >= attrs.kernel[i])
      return "a stride or a pad exceeds the window";
  return nullptr;
}

const char *avgPool(const OpUse &use) {
  return use.attrs.as<PoolAttrs>().countPads ? "the padding counts towards the mean" : pool(use);
}

const char *permute(const OpUse &use) {
  return use.operands[0].shape.empty() ? "the rank is 0" : floats(use);
}

const char *softmax(const OpUse &use) {
  bool last = size_t(use.attrs.as<SoftmaxAttrs>().axis) + 1 == use.operands[0].shape.size();
  return last ? floats(use) : "the axis is not the last";
}

const char *any(const OpUse &) { return nullptr; }

constexpr uint8_t kAnchor = SupportRow::Anchor, kPlain = SupportRow::Plain;

// A region takes all that XNNPACK can compute, but runs our kernel where that is the better:
// - XNNPACK would need several passes: add with a clamp, SiLU, the norms, gates and concat.
// - Its version is scalar, or only copies: exp, sin, pow, the operators on bits, pad and slice.
// - Its version wants another layout or rounds otherwise: attention, rotary embedding, resizing and
//   the quantized operators.
// - Its approximation is wrong for subnormal or huge numbers: log, sqrt and rsqrt.
// - Its reductions crash when a reduced axis has one element.
constexpr SupportRow kRows[] = {
    {"abs", floats},
    {"add", floats, kPlain},
    {"and", any, kPlain},
    {"arg_max_pool", firstIsFloats, kPlain},
    {"attention", firstIsFloats, kPlain},
    {"avg_pool", avgPool, kAnchor},
    {"cast", any, kPlain},
    {"ceil", floats},
    {"clamp", clamped<ClampAttrs>},
    {"concat", firstIsFloats, kPlain},
    {"conv", conv, kAnchor},
    {"conv_transpose", convTranspose, kAnchor},
    {"cos", firstIsFloats, kPlain},
    {"dequantize", any, kPlain},
    {"div", floats},
    {"elu", elu},
    {"exp", firstIsFloats, kPlain},
    {"floor", floats},
    {"gated", firstIsFloats, kPlain},
    {"gelu", floats},
    {"gelu_tanh", firstIsFloats, kPlain},
    {"hard_swish", floats},
    {"layer_norm", firstIsFloats, kPlain},
    {"leaky_relu", floats},
    {"linear", weighted<LinearAttrs>, kAnchor},
    {"log", firstIsFloats, kPlain},
    {"matmul", floats, kAnchor},
    {"max", floats},
    {"max_pool", pool, kAnchor},
    {"min", floats},
    {"mul", floats},
    {"neg", floats},
    {"not", any, kPlain},
    {"or", any, kPlain},
    {"pad", firstIsFloats, kPlain},
    {"permute", permute},
    {"pow", firstIsFloats, kPlain},
    {"quantize", any, kPlain},
    {"quantized_add", any, kPlain},
    {"quantized_avg_pool", any, kPlain},
    {"quantized_conv", any, kPlain | kAnchor},
    {"quantized_linear", any, kPlain | kAnchor},
    {"quantized_max_pool", any, kPlain},
    {"quantized_mean", any, kPlain},
    {"quantized_mul", any, kPlain},
    {"reduce_mean", floats, kPlain},
    {"reduce_sum", floats, kPlain},
    {"rem", firstIsFloats, kPlain},
    {"reshape", firstIsFloats, kPlain},
    {"resize", firstIsFloats, kPlain},
    {"rms_norm", firstIsFloats, kPlain},
    {"rotary_embedding", firstIsFloats, kPlain},
    {"round", floats},
    {"rsqrt", firstIsFloats, kPlain},
    {"shift_left", any, kPlain},
    {"shift_right", any, kPlain},
    {"sigmoid", floats},
    {"sign", firstIsFloats, kPlain},
    {"silu", floats, kPlain},
    {"sin", firstIsFloats, kPlain},
    {"slice", firstIsFloats, kPlain},
    {"softmax", softmax},
    {"sqrt", firstIsFloats, kPlain},
    {"squeeze", firstIsFloats, kPlain},
    {"sub", floats},
    {"tanh", floats},
    {"unsqueeze", firstIsFloats, kPlain},
    {"xor", any, kPlain},
};

} // namespace

constinit const SupportTable kXnnpackSupport = {"xnnpack", kRows};

} // namespace model_mlir
