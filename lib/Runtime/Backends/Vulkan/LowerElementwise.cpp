#include "Lowering.h"
#include "model-mlir/Ops/Scalars.h"

#include <cmath>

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

static_assert(kChainSteps == kMostChainSteps && kFirstStep == kMostChainOperands);

namespace {

/// Writes an operator, and those that are fused into it, as the steps of elementwise.comp.
class Chain {
public:
  Chain(const Lowering &l, Dispatch &dispatch) : l(l), dispatch(dispatch) {}

  /// Gives where the shader holds the result.
  Result<int> add(const Step &step) {
    if (++begun > kChainSteps)
      return tooLong();
    int operands = 0;
    vec4 numbers = {-INFINITY, INFINITY};
    bool mayOwn = step.inputs.size() > 1;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Tensor &declared = l.region.values[step.inputs[i]].declared;
      const bool isOwn = declared.data && declared.size() == 1 && std::exchange(mayOwn, false);
      MODEL_ASSIGN(place, isOwn ? Result<int>(kOwnConstant) : placeOf(step.inputs[i]));
      numbers[3] = isOwn ? loadElement<float>(declared, 0) : numbers[3];
      operands |= place << 4 * i;
    }
    MODEL_ASSIGN(function, functionOf(step, numbers));
    const int index = dispatch.constants.kind++;
    dispatch.constants.own[index] =
        function | clampsOf(numbers[0], numbers[1]) << kClampsBit | operands << kOperandsBit;
    dispatch.parameters.numbers[index] = numbers;
    return kFirstStep + index;
  }

private:
  static Status tooLong() { return makeError("more is fused into it than one shader can compute"); }

  Result<int> placeOf(int value) {
    if (auto found = places.find(value); found != places.end())
      return found->second;
    const Value &operand = l.region.values[value];
    if (operand.fusion == Fusion::Chain) {
      MODEL_ASSIGN(place, add(l.region.steps[operand.producer]));
      return places[value] = place;
    }
    if (dispatch.values.size() > kMostChainOperands)
      return tooLong();
    l.bind(dispatch, value);
    return places[value] = int(dispatch.values.size()) - 2;
  }

  /// Gives the function and the activation of a step, and sets its clamp and alpha.
  Result<int> functionOf(const Step &step, vec4 &numbers) const {
    const std::string_view name = step.def->name;
    const auto *found =
        std::ranges::find_if(kFunctions, [&](const auto &row) { return row.first == name; });
    if (found == std::end(kFunctions))
      return makeError("no shader computes it");
    const AttrStorage &attrs = *step.attrs;
    if (name == "add")
      std::tie(numbers[0], numbers[1]) =
          std::pair(attrs.as<AddAttrs>().min, attrs.as<AddAttrs>().max);
    else if (name == "clamp")
      std::tie(numbers[0], numbers[1]) =
          std::pair(attrs.as<ClampAttrs>().min, attrs.as<ClampAttrs>().max);
    else if (name == "elu")
      numbers[2] = attrs.as<EluAttrs>().alpha;
    else if (name == "leaky_relu")
      numbers[2] = attrs.as<LeakyReluAttrs>().alpha;
    else if (name == "gated")
      return kMul << kFunctionBit | int(attrs.as<GatedAttrs>().activation) << kActivationBit;
    else if (name == "cast" && l.tensors[step.outputs[0]].type == DType::Bool)
      return kNonZero << kFunctionBit;
    return found->second << (found->second <= kTanh ? kActivationBit : kFunctionBit);
  }

  const Lowering &l;
  Dispatch &dispatch;
  std::map<int, int> places;
  int begun = 0;
};

} // namespace

Status lowerElementwise(Lowering &l) {
  const Tensor &output = l.call.output();
  Dispatch &dispatch = l.add("elementwise", {});
  MODEL_TRY(Chain(l, dispatch).add(l.step).takeError());
  const std::span<const int> operands = std::span(dispatch.values).subspan(1);
  int &broadcast = dispatch.constants.sized;
  for (size_t i = 0; i < operands.size(); ++i)
    broadcast |= int(l.tensors[operands[i]].size() != output.size()) << (i + 1);
  if (!l.onTextures()) {
    Axes axes;
    for (size_t back = 0; back < output.rank() && broadcast; ++back) {
      std::array<int64_t, 3> strides = {};
      for (size_t i = 0; i < operands.size(); ++i)
        strides[i] = broadcastStride(l.tensors[operands[i]].shape, back);
      axes.add(output.shape[output.rank() - 1 - back], strides);
    }
    axes.storeIn(dispatch);
    dispatch.parameters.extent = {int(output.size())};
    setGrid(dispatch, {int(texelsFor(output.size())), 1, 1, 1});
  }
  while (dispatch.values.size() <= kMostChainOperands)
    l.bind(dispatch, -1);
  return {};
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
