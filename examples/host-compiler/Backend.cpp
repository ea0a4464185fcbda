#include "Backend.h"

#include <cmath>

using namespace model_mlir;

namespace {

/// The reason is what users see in the report.
const char *checkVectors(const OpUse &use) {
  for (const OperandInfo &operand : use.operands)
    if (operand.type != DType::F32 || operand.shape != Shape{4})
      return "it takes only vectors of four floats";
  if (use.op.name == "add" &&
      (use.attrs.as<AddAttrs>().min > -INFINITY || use.attrs.as<AddAttrs>().max < INFINITY))
    return "it has no fused clamp";
  return nullptr;
}

constexpr SupportRow kRows[] = {{"add", checkVectors, SupportRow::Anchor},
                                {"mul", checkVectors, SupportRow::Anchor}};

class Region : public Operator {
public:
  Status prepare(const Call &call) override {
    MODEL_ASSIGN(body, DelegateRegion::of(call));
    region = std::move(body);
    registers.resize(region.values.size());
    return {};
  }

  Status run(const Call &call) override {
    for (size_t i = 0; i < call.inputs.size(); ++i)
      if (call.input(i).shape != Shape{4})
        return makeError("an input is ", call.input(i).describe());
    for (size_t i = 0; i < call.outputs.size(); ++i)
      MODEL_TRY(call.resizeOutput(i, {4}));
    for (int element = 0; element < 4; ++element)
      compute(call, element);
    return {};
  }

private:
  void compute(const Call &call, int element) {
    for (size_t i = 0; i < registers.size(); ++i)
      if (const Tensor &constant = region.values[i].declared; constant.data)
        registers[i] = constant.as()[element];
    for (size_t i = 0; i < region.arguments.size(); ++i)
      registers[region.arguments[i]] = call.data(i)[element];
    for (const DelegateRegion::Op &op : region.ops) {
      const float a = registers[op.inputs[0]], b = registers[op.inputs[1]];
      registers[op.outputs[0]] = op.def->name == "add" ? a + b : a * b;
    }
    for (size_t i = 0; i < region.results.size(); ++i)
      call.output(i).as()[element] = registers[region.results[i]];
  }

  DelegateRegion region;
  std::vector<float> registers;
};

} // namespace

constinit const SupportTable acme::kSupport = {"acme", kRows};
constinit const Kernel acme::kDelegate = delegateKernel<Region>(kSupport);
