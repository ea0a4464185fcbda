#include "model-mlir/Ops/VulkanSupport.h"

namespace model_mlir {
namespace vulkan {
namespace {

struct Entry {
  std::string_view op;
  /// Of the operands with Role::Tensor.
  TypeSet types = kF32Type;
  Usage usage = {};
  /// Narrows the usage for one use, or gives the reason for refusing it.
  const char *(*refine)(const OpUse &, Usage &) = nullptr;
  /// Its work can repay copying its operands to the device.
  bool isAnchor = false;
};

/// The shaders of windows want four channels in a texel. With one spatial axis, the channels are
/// the second last dimension.
template <typename Attrs> const char *window(const OpUse &use, Usage &usage) {
  constexpr int64_t kLongest = 1 << 20;
  const auto &attrs = use.attrs.as<Attrs>();
  const size_t rank = use.operands[0].shape.size();
  if (attrs.layout != Layout::ChannelsFirst)
    return "the layout is not channels-first";
  if (rank > 4)
    return "it has three spatial axes";
  for (Ints list : {attrs.strides, attrs.dilations, attrs.pads})
    if (std::ranges::any_of(list, [](int64_t n) { return n > kLongest || n < -kLongest; }))
      return "a stride, dilation or pad is too large for 32-bit coordinates";
  usage.storages &= ~setOf(rank == 4 ? Storage::Height : Storage::Channels);
  return nullptr;
}

template <typename Attrs> const char *conv(const OpUse &use, Usage &usage) {
  constexpr bool kTransposed = std::is_same_v<Attrs, ConvTransposeAttrs>;
  if (const char *reason = window<Attrs>(use, usage))
    return reason;
  const Shape &shape = use.operands[1].shape;
  if (!use.operands[1].owned)
    return "the weight is not a constant";
  if (product(shape) == 0)
    return "the weight is empty";
  const int64_t groups = use.attrs.as<Attrs>().groups;
  const int64_t inputs = kTransposed ? shape[0] / groups : shape[1],
                outputs = kTransposed ? shape[1] : shape[0] / groups;
  const bool isDepthwise = groups > 1 && inputs == 1 && outputs == 1;
  if (groups > 1 && !isDepthwise && (inputs % 4 || outputs % 4))
    return "it is not depthwise, and its groups are not multiples of four channels";
  usage.weight = {isDepthwise              ? PackedWeight::Depthwise
                  : product(shape, 2) == 1 ? PackedWeight::Pointwise
                                           : PackedWeight::General,
                  outputs * groups,
                  inputs,
                  shape.size() == 4 ? shape[2] : 1,
                  shape.back(),
                  kTransposed};
  return nullptr;
}

/// A weight that is not a constant is a matrix like any other.
const char *linear(const OpUse &use, Usage &usage) {
  const Shape &shape = use.operands[1].shape;
  const bool inputsFirst = use.attrs.as<LinearAttrs>().weightLayout == WeightLayout::InOut;
  if (use.operands[1].owned && product(shape) > 0)
    usage.weight = {
        PackedWeight::Pointwise, shape[inputsFirst], shape[!inputsFirst], 1, 1, inputsFirst};
  else
    usage.roles[1] = Role::Tensor;
  return nullptr;
}

/// The weight is operand 1, and the zero points follow the scales.
const char *quantizedWeight(const OpUse &use, Usage &usage, size_t scales, int64_t features,
                            int64_t bits, int64_t groupSize) {
  // Shaders find a feature's group with floats.
  constexpr int64_t kMostFeatures = 1 << 22;
  for (size_t operand : {size_t(1), scales, scales + 1})
    if (use.has(operand) && !use.operands[operand].owned)
      return "the weight is not a constant";
  if (features < 1 || features > kMostFeatures || use.operands[1].shape[0] == 0)
    return "the number of features is not a static size from 1 to 4194304, or the weight is empty";
  if (groupSize % 8 && groupSize < features)
    return "its groups are not multiples of eight features";
  usage.storedBits = bits;
  usage.weight = {.outputs = use.operands[1].shape[0],
                  .inputs = features,
                  .bits = bits == 4 ? 4 : 8,
                  .groupSize = groupSize < features ? groupSize : 0,
                  .narrowScales = use.operands[scales].type == DType::BF16,
                  .hasZeros = use.has(scales + 1)};
  return nullptr;
}

const char *quantizedLinear(const OpUse &use, Usage &usage) {
  const auto &attrs = use.attrs.as<QuantizedLinearAttrs>();
  if (attrs.rounding == InputRounding::PerTensor)
    return "it rounds its input as a whole";
  return quantizedWeight(use, usage, 4, use.operands[0].shape.back(), attrs.bits, attrs.groupSize);
}

const char *quantizedGather(const OpUse &use, Usage &usage) {
  const auto &attrs = use.attrs.as<QuantizedGatherAttrs>();
  return quantizedWeight(use, usage, 2, attrs.features, attrs.bits, attrs.groupSize);
}

const char *attention(const OpUse &use, Usage &usage) {
  constexpr int64_t kWidest = 512;
  const auto &attrs = use.attrs.as<AttentionAttrs>();
  const Shape &values = use.operands[2].shape;
  for (int64_t width : {use.operands[0].shape[2] / attrs.heads,
                        usage.role(2) == Role::State ? values[3] : values[2] / attrs.kvHeads}) {
    if (width < 1 || width > kWidest)
      return "the width of a head is not a static size from 1 to 512";
    // A texel must not straddle two heads.
    if (width % 4)
      usage.storages = setOf(Storage::Buffer);
  }
  return nullptr;
}

const char *pad(const OpUse &use, Usage &) {
  return use.has(2) && !use.operands[2].owned ? "the value is not a constant" : nullptr;
}

const char *resize(const OpUse &use, Usage &) {
  const auto &attrs = use.attrs.as<ResizeAttrs>();
  if (attrs.mode == Interpolation::Cubic || attrs.antialias || attrs.excludeOutside)
    return "it is cubic, antialiased or excludes the outside";
  if (attrs.coordinates == Coordinates::TfCropAndResize || use.has(3))
    return "it crops";
  return use.has(2) && !use.operands[2].owned ? "the scales are not a constant" : nullptr;
}

using enum Role;
constexpr StorageSet kByRows = setOf(Storage::Width) | setOf(Storage::Buffer);
constexpr StorageSet kByChannels = kAnyStorage & ~setOf(Storage::Width);
constexpr Usage kWithShapes = {kAnyStorage, {Tensor, Host, Host, Host}};
constexpr Usage kWithVectors = {kAnyStorage, {Tensor, Vector, Vector, Vector, Vector}};
constexpr StorageSet kBuffers = setOf(Storage::Buffer);
constexpr bool kAnchor = true;

constexpr Entry kEntries[] = {
    {"abs"},
    {"add"},
    {"and", kBoolType},
    {"attention", kF32OrBoolTypes, {kByRows}, attention, kAnchor},
    {"avg_pool", kF32Type, {kByChannels}, window<PoolAttrs>, kAnchor},
    {"batch_norm", kF32Type, kWithVectors},
    {"cached_attention", kF32OrBoolTypes, {kBuffers, {Tensor, State, State}}, attention, kAnchor},
    {"cast", kF32OrBoolTypes},
    {"ceil"},
    {"clamp"},
    {"concat", kF32OrBoolTypes},
    {"conv", kF32Type, {kByChannels, {Tensor, Weight, Vector}}, conv<ConvAttrs>, kAnchor},
    {"conv_transpose",
     kF32Type,
     {kByChannels, {Tensor, Weight, Vector}},
     conv<ConvTransposeAttrs>,
     kAnchor},
    {"cos"},
    {"div"},
    {"elu"},
    {"equal", kF32OrBoolTypes},
    {"erf"},
    {"exp"},
    {"expand", kF32OrBoolTypes, kWithShapes},
    {"floor"},
    {"gated"},
    {"gather", kF32OrBoolTypes, {kAnyStorage, {Tensor, Indices}}},
    {"gelu"},
    {"gelu_tanh"},
    {"hard_swish"},
    {"layer_norm", kF32Type, kWithVectors, nullptr, kAnchor},
    {"leaky_relu"},
    {"less"},
    {"less_equal"},
    {"linear", kF32Type, {kByRows, {Tensor, Weight, Vector}}, linear, kAnchor},
    {"log"},
    {"log_softmax", kF32Type, {}, nullptr, kAnchor},
    {"matmul", kF32Type, {kByRows}, nullptr, kAnchor},
    {"max"},
    {"max_pool", kF32Type, {kByChannels}, window<PoolAttrs>, kAnchor},
    {"min"},
    {"mul"},
    {"neg"},
    {"not", kBoolType},
    {"or", kBoolType},
    {"pad", kF32OrBoolTypes, kWithShapes, pad},
    {"permute", kF32OrBoolTypes},
    {"pow"},
    {"quantized_gather", kF32Type, {kBuffers, {Indices, Weight, Host, Host}}, quantizedGather},
    {"quantized_linear",
     kF32Type,
     {kBuffers, {Tensor, Weight, Vector, Tensor, Host, Host}},
     quantizedLinear,
     kAnchor},
    {"read", kF32Type, {kBuffers, {State}}, nullptr, kAnchor},
    {"reduce_max", kF32Type, kWithShapes},
    {"reduce_mean", kF32Type, kWithShapes},
    {"reduce_min", kF32Type, kWithShapes},
    {"reduce_prod", kF32Type, kWithShapes},
    {"reduce_sum", kF32Type, kWithShapes},
    {"refine", kF32OrBoolTypes},
    {"relayout", kF32OrBoolTypes},
    {"reshape", kF32OrBoolTypes, kWithShapes},
    {"resize", kF32Type, kWithShapes, resize, kAnchor},
    {"rms_norm", kF32Type, kWithVectors, nullptr, kAnchor},
    {"rotary_embedding"},
    {"round"},
    {"rsqrt"},
    {"sigmoid"},
    {"sign"},
    {"silu"},
    {"sin"},
    {"slice", kF32OrBoolTypes, kWithShapes},
    {"softmax", kF32Type, {}, nullptr, kAnchor},
    {"softplus"},
    {"sqrt"},
    {"squeeze", kF32OrBoolTypes},
    {"sub"},
    {"tanh"},
    {"tile", kF32OrBoolTypes, kWithShapes},
    {"unsqueeze", kF32OrBoolTypes},
    {"update", kF32Type, {kBuffers, {State, Places}}, nullptr, kAnchor},
    {"where", kF32OrBoolTypes},
    {"write", kF32Type, {kBuffers, {State}}, nullptr, kAnchor},
    {"xor", kBoolType},
};

const char *describe(const OpUse &use, Usage &usage) {
  const Entry &entry = *std::ranges::find(kEntries, use.op.name, &Entry::op);
  usage = entry.usage;
  if (const char *reason = entry.refine ? entry.refine(use, usage) : nullptr)
    return reason;
  for (size_t i = 0; i < use.operands.size(); ++i)
    if (use.has(i) && (usage.role(i) == Tensor || usage.role(i) == State) &&
        !contains(entry.types, use.operands[i].type))
      return "no shader takes its element type";
  return nullptr;
}

const char *check(const OpUse &use) {
  Usage usage;
  return describe(use, usage);
}

constexpr auto kRows = [] {
  std::array<SupportRow, std::size(kEntries)> rows;
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = {kEntries[i].op, check, uint8_t(kEntries[i].isAnchor ? SupportRow::Anchor : 0)};
  return rows;
}();

} // namespace

Usage usageOf(const OpUse &use) {
  Usage usage;
  describe(use, usage);
  return usage;
}

Fusion canFuse(const OpDef &producer, const OpDef &user, const Usage &usage, size_t operand,
               Storage storage) {
  if (producer.has(OpFlags::Elementwise) && user.has(OpFlags::Elementwise))
    return Fusion::Chain;
  if ((producer.name == "rms_norm" || producer.name == "gated") && user.name.ends_with("linear") &&
      operand == 0 && usage.role(1) == Weight && storage == Storage::Buffer)
    return Fusion::Prologue;
  constexpr std::string_view kToUpdate[] = {"rotary_embedding", "reshape", "permute", "update"};
  const auto *from = std::ranges::find(kToUpdate, producer.name),
             *to = std::ranges::find(kToUpdate, user.name);
  return from < to && to != std::end(kToUpdate) && storage == Storage::Buffer ? Fusion::Update
                                                                              : Fusion::None;
}

} // namespace vulkan

constinit const SupportTable kVulkanSupport = {"vulkan", vulkan::kRows};

} // namespace model_mlir
