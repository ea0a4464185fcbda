#include "model-mlir/Ops/Support.h"

namespace model_mlir {
namespace {

const char *floats(const OpUse &use) {
  return use.operands[0].type == DType::F32 ? nullptr : "the elements are not f32";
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
    {"clamp", floats, kPlain},
    {"concat", floats, kPlain},
    {"conv", conv, kAnchor},
    {"div", floats, kPlain},
    {"gated", floats, kPlain},
    {"gelu", floats, kPlain},
    {"gelu_tanh", floats, kPlain},
    {"gru", packsWeight, kPlain | kAnchor},
    {"hard_swish", floats, kPlain},
    {"layer_norm", floats, kPlain},
    {"leaky_relu", floats, kPlain},
    {"linear", packsWeight, kAnchor},
    {"lstm", packsWeight, kPlain | kAnchor},
    {"matmul", floats, kPlain | kAnchor},
    {"max_pool", channelsLast<PoolAttrs>, kPlain},
    {"mul", floats, kPlain},
    {"permute", floats, kPlain},
    {"reduce_mean", floats, kPlain},
    {"reshape", floats, kPlain},
    {"rms_norm", floats, kPlain},
    {"rnn", packsWeight, kPlain | kAnchor},
    {"rotary_embedding", floats, kPlain},
    {"sigmoid", floats, kPlain},
    {"silu", floats, kPlain},
    {"slice", floats, kPlain},
    {"softmax", floats, kPlain},
    {"squeeze", floats, kPlain},
    {"sub", floats, kPlain},
    {"tanh", floats, kPlain},
    {"unsqueeze", floats, kPlain},
};

} // namespace

constinit const SupportTable kNativeSupport = {"native", kRows};

} // namespace model_mlir
