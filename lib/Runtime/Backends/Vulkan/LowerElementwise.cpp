#include "Lowering.h"

namespace model_mlir::vulkan {

/// On 0 and 1, `and` is a product and `or` a maximum.
constexpr std::pair<std::string_view, int> kFunctions[] = {{"abs", kAbs},
                                                           {"add", kAdd},
                                                           {"and", kMul},
                                                           {"cast", kIdentity},
                                                           {"ceil", kCeil},
                                                           {"clamp", kIdentity},
                                                           {"cos", kCos},
                                                           {"div", kDiv},
                                                           {"elu", kElu},
                                                           {"equal", kEqual},
                                                           {"erf", kErf},
                                                           {"exp", kExp},
                                                           {"floor", kFloor},
                                                           {"gated", kMul},
                                                           {"gelu", kGelu},
                                                           {"gelu_tanh", kGeluTanh},
                                                           {"hard_swish", kHardSwish},
                                                           {"leaky_relu", kLeakyRelu},
                                                           {"less", kLess},
                                                           {"less_equal", kLessEqual},
                                                           {"log", kLog},
                                                           {"max", kMax},
                                                           {"min", kMin},
                                                           {"mul", kMul},
                                                           {"neg", kNeg},
                                                           {"not", kNot},
                                                           {"or", kMax},
                                                           {"pow", kPow},
                                                           {"round", kRound},
                                                           {"rsqrt", kRsqrt},
                                                           {"sigmoid", kSigmoid},
                                                           {"sign", kSign},
                                                           {"silu", kSilu},
                                                           {"sin", kSin},
                                                           {"softplus", kSoftplus},
                                                           {"sqrt", kSqrt},
                                                           {"sub", kSub},
                                                           {"tanh", kTanh},
                                                           {"where", kWhere},
                                                           {"xor", kXor}};

static_assert(kGelu == int(Activation::Gelu) && kTanh == int(Activation::Tanh));

static Status setFunction(const Lowering &l, Dispatch &dispatch) {
  const auto *found =
      std::ranges::find_if(kFunctions, [&](const auto &row) { return row.first == l.name(); });
  if (found == std::end(kFunctions))
    return makeError("no shader computes it");
  Parameters &p = dispatch.parameters;
  (found->second <= kTanh ? dispatch.constants.activation : dispatch.constants.kind) =
      found->second;
  if (l.name() == "add")
    std::tie(p.low, p.high) = std::pair(l.call.attrs<AddAttrs>().min, l.call.attrs<AddAttrs>().max);
  else if (l.name() == "clamp")
    std::tie(p.low, p.high) =
        std::pair(l.call.attrs<ClampAttrs>().min, l.call.attrs<ClampAttrs>().max);
  else if (l.name() == "elu")
    p.alpha = l.call.attrs<EluAttrs>().alpha;
  else if (l.name() == "leaky_relu")
    p.alpha = l.call.attrs<LeakyReluAttrs>().alpha;
  else if (l.name() == "gated")
    dispatch.constants.activation = int(l.call.attrs<GatedAttrs>().activation);
  else if (l.name() == "cast" && l.call.output().type == DType::Bool)
    dispatch.constants.kind = kNonZero;
  return {};
}

Status lowerElementwise(Lowering &l) {
  const Tensor &output = l.call.output();
  Dispatch &dispatch = l.add("elementwise", {0, 1, 2});
  int broadcast = 0;
  for (size_t i = 0; i < l.call.inputs.size(); ++i)
    broadcast |= int(l.call.input(i).size() != output.size()) << (i + 1);
  dispatch.constants.own = {int(l.call.inputs.size()), broadcast};
  if (!l.onTextures()) {
    Axes axes;
    for (size_t back = 0; back < output.rank() && broadcast; ++back) {
      std::array<int64_t, 3> strides = {};
      for (size_t i = 0; i < l.call.inputs.size(); ++i)
        strides[i] = broadcastStride(l.call.input(i).shape, back);
      axes.add(output.shape[output.rank() - 1 - back], strides);
    }
    axes.storeIn(dispatch);
    dispatch.parameters.extent = {int(output.size())};
    setGrid(dispatch, {int(texelsFor(output.size())), 1, 1, 1});
  }
  return setFunction(l, dispatch);
}

Status lowerBatchNorm(Lowering &l) {
  const Shape &shape = l.call.output().shape;
  Parameters &p = l.addByElement("batch_norm", {0, 1, 2, 3, 4}).parameters;
  p.innerElements = int(product(shape, 2));
  p.axisSize = int(shape[1]);
  p.epsilon = l.call.attrs<BatchNormAttrs>().epsilon;
  return {};
}

Status lowerRotaryEmbedding(Lowering &l) {
  const auto &attrs = l.call.attrs<RotaryEmbeddingAttrs>();
  Dispatch &dispatch = l.addByElement("rotary", {0, 1, 2});
  dispatch.parameters.headWidth = int(l.call.output().shape[2] / attrs.heads);
  dispatch.constants.own = {attrs.interleaved};
  return {};
}

} // namespace model_mlir::vulkan
