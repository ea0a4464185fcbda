#include "Delegate.h"

using namespace model_mlir;

namespace {

bool hasStaticFloats(const OpUse &use) {
  return std::ranges::all_of(use.operands, [](const OperandInfo &operand) {
    return operand.type == DType::F32 && std::ranges::count(operand.shape, kDynamic) == 0;
  });
}

/// The reason is what users see in the report.
const char *checkConv(const OpUse &use) {
  const auto &attrs = use.attrs.as<ConvAttrs>();
  if (!hasStaticFloats(use) || use.operands[0].shape[0] != 1 ||
      attrs.layout != Layout::ChannelsFirst)
    return "it takes one image of floats, with static sizes and its channels first";
  const bool isPointwise = product(use.operands[1].shape, 2) == 1 && attrs.groups == 1 &&
                           std::ranges::max(attrs.strides) == 1 &&
                           std::ranges::max(attrs.pads) == 0;
  return isPointwise && !use.has(2) ? nullptr : "it is not pointwise, or has a bias";
}

const char *checkMul(const OpUse &use) {
  return hasStaticFloats(use) && use.operands[1].shape.empty() ? nullptr
                                                               : "the factor is no scalar";
}

constexpr SupportRow kRows[] = {{"conv", checkConv, SupportRow::Anchor}, {"mul", checkMul}};

class Region : public Operator {
public:
  Status prepare(const Call &call) override {
    MODEL_ASSIGN(body, DelegateRegion::of(call));
    region = std::move(body);
    for (const DelegateRegion::Value &value : region.values) {
      const Tensor &declared = value.declared;
      if (std::ranges::count(declared.shape, kDynamic))
        return makeError("a value has dynamic sizes");
      values.emplace_back(declared.size());
      if (declared.data)
        std::copy_n(declared.as(), declared.size(), values.back().begin());
    }
    return {};
  }

  Status run(const Call &call) override {
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (call.input(i).shape != shapeOf(region.arguments[i]))
        return makeError("an input is ", call.input(i).describe());
      std::copy_n(call.data(i), call.input(i).size(), values[region.arguments[i]].begin());
    }
    for (const DelegateRegion::Op &op : region.ops)
      op.def == &ops::kConv ? convolve(op) : scale(op);
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      MODEL_TRY(call.resizeOutput(i, shapeOf(region.results[i])));
      std::ranges::copy(values[region.results[i]], call.output(i).as());
    }
    return {};
  }

private:
  const Shape &shapeOf(int value) const { return region.values[value].declared.shape; }

  /// The residual and the clamp are the epilogues that the back end asks for.
  void convolve(const DelegateRegion::Op &op) {
    const auto &attrs = op.attrs->as<ConvAttrs>();
    const int input = op.inputs[0], weight = op.inputs[1], residual = op.inputs[3];
    const int64_t channels = shapeOf(input)[1], pixels = product(shapeOf(input), 2);
    std::vector<float> &result = values[op.outputs[0]];
    for (int64_t i = 0; i < int64_t(result.size()); ++i) {
      float sum = residual < 0 ? 0 : values[residual][i];
      for (int64_t c = 0; c < channels; ++c)
        sum += values[weight][i / pixels * channels + c] * values[input][c * pixels + i % pixels];
      result[i] = std::min(std::max(sum, attrs.min), attrs.max);
    }
  }

  void scale(const DelegateRegion::Op &op) {
    const float factor = values[op.inputs[1]].front();
    std::ranges::transform(values[op.inputs[0]], values[op.outputs[0]].begin(),
                           [&](float x) { return x * factor; });
  }

  DelegateRegion region;
  std::vector<std::vector<float>> values;
};

} // namespace

constinit const SupportTable acme::kSupport = {"acme", kRows};
constinit const Kernel acme::kDelegate = delegateKernel<Region>(kSupport);
