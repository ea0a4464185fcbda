#include "model-mlir/Ops/SupportTable.h"

namespace model_mlir {
namespace {

const char *floats(const OpUse &use) {
  return use.operands[0].type == DType::F32 ? nullptr : "the elements are not f32";
}

const char *floatsOrBytes(const OpUse &use) {
  return contains(kF32OrByteTypes, use.operands[0].type) ? nullptr
                                                         : "the elements are not f32, i8 or ui8";
}

const char *packsWeight(const OpUse &use) {
  if (!use.operands[1].owned)
    return "the weight is not a constant";
  return std::ranges::count(use.operands[1].shape, 0) ? "the weight is empty" : floats(use);
}

const char *conv(const OpUse &use) {
  const auto &attrs = use.attrs.as<ConvAttrs>();
  const Shape &weight = use.operands[1].shape;
  if (attrs.layout != Layout::ChannelsLast)
    return "the layout is not channels-last";
  bool depthwise = weight.back() == 1 && weight[0] == attrs.groups;
  if (attrs.groups != 1 && !depthwise)
    return "it is grouped but not depthwise";
  return packsWeight(use);
}

template <typename Attrs> const char *channelsLast(const OpUse &use) {
  return use.attrs.as<Attrs>().layout == Layout::ChannelsLast ? floats(use)
                                                              : "the layout is not channels-last";
}

constexpr uint8_t kAnchor = SupportRow::Anchor, kPlain = SupportRow::Plain;

constexpr SupportRow kRows[] = {
    {"add", floats, kPlain},
    {"attention", floats, kPlain | kAnchor},
    {"avg_pool", channelsLast<PoolAttrs>, kPlain},
    {"chain", floats, kPlain},
    {"clamp", floats, kPlain},
    {"concat", floatsOrBytes, kPlain},
    {"conv", conv, kAnchor},
    {"dequantize", floatsOrBytes, kPlain},
    {"div", floats, kPlain},
    {"gated", floats, kPlain},
    {"gelu", floats, kPlain},
    {"gelu_tanh", floats, kPlain},
    {"gru", packsWeight, kPlain | kAnchor},
    {"hard_swish", floats, kPlain},
    {"layer_norm", floats, kPlain},
    {"leaky_relu", floats, kPlain},
    {"linear", packsWeight, kAnchor},
    {"lookup", floatsOrBytes, kPlain},
    {"lstm", packsWeight, kPlain | kAnchor},
    {"matmul", floats, kPlain | kAnchor},
    {"max_pool", channelsLast<PoolAttrs>, kPlain},
    {"mul", floats, kPlain},
    {"permute", floatsOrBytes, kPlain},
    {"quantize", floats, kPlain},
    {"quantized_add", floatsOrBytes, kPlain},
    {"quantized_avg_pool", floatsOrBytes, kPlain},
    {"quantized_conv", floatsOrBytes, kPlain | kAnchor},
    {"quantized_linear", floatsOrBytes, kPlain | kAnchor},
    {"quantized_max_pool", floatsOrBytes, kPlain},
    {"quantized_mean", floatsOrBytes, kPlain},
    {"quantized_mul", floatsOrBytes, kPlain},
    {"reduce_mean", floats, kPlain},
    {"reshape", floatsOrBytes, kPlain},
    {"rms_norm", floats, kPlain},
    {"rnn", packsWeight, kPlain | kAnchor},
    {"rotary_embedding", floats, kPlain},
    {"separable_conv", packsWeight, kPlain | kAnchor},
    {"sigmoid", floats, kPlain},
    {"silu", floats, kPlain},
    {"slice", floatsOrBytes, kPlain},
    {"softmax", floats, kPlain},
    {"squeeze", floatsOrBytes, kPlain},
    {"sub", floats, kPlain},
    {"tanh", floats, kPlain},
    {"unsqueeze", floatsOrBytes, kPlain},
};

} // namespace

constinit const SupportTable kNativeSupport = {"native", kRows};

} // namespace model_mlir
