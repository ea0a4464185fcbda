#include "StaticQuantization.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Ops/Scalars.h"

namespace mlir::model::pte {

bool movesBytes(Operation *op) {
  return isa<ConcatOp, PermuteOp, RefineOp, ReshapeOp, SliceOp, SqueezeOp, UnsqueezeOp>(op);
}

/// The value that this one is, on the other side of a delegate's boundary. Null if there is none.
static Value across(Value value) {
  if (auto delegate = value.getDefiningOp<DelegateOp>())
    return delegate.getBody().front().back().getOperand(cast<OpResult>(value).getResultNumber());
  auto argument = dyn_cast<BlockArgument>(value);
  auto delegate = argument ? dyn_cast<DelegateOp>(argument.getOwner()->getParentOp()) : nullptr;
  return delegate ? delegate.getOperand(argument.getArgNumber()) : Value();
}

std::optional<Uniform> quantizationOf(Value value) {
  while (value && dtypeOf(value) == DType::I8) {
    Operation *op = value.getDefiningOp();
    if (op && op->getAttr("result_type"))
      return toUniform(op->getAttr("result_type"));
    value = op && movesBytes(op) ? op->getOperand(0) : across(value);
  }
  return std::nullopt;
}

bool isQuantizedAs(Value value, Type type) {
  const std::optional<Uniform> known = quantizationOf(value);
  return known && known == toUniform(TypeAttr::get(type));
}

template <typename Layer> std::optional<IntegerBias> integerBiasOf(Layer op) {
  constexpr double kMostSteps = 1 << 30, kMostRatio = 256, kLeastRatio = 0x1p-32;
  std::optional<ConstantData> scales = ConstantData::of(op.getScale()),
                              bias = ConstantData::of(op.getBias());
  if (!scales || (op.getBias() && !bias))
    return std::nullopt;
  const float from = toUniform(op.getInputTypeAttr())->scale,
              to = toUniform(op.getResultTypeAttr())->scale;
  const Tensor rows = scales->aligned(), offsets = bias ? bias->aligned() : Tensor();
  IntegerBias result;
  for (int64_t row = 0; row < rows.size(); ++row) {
    const float scale = from * loadElement<float>(rows, row);
    const double steps = bias ? std::nearbyint(loadElement<double>(offsets, row) / scale) : 0;
    if (!std::isnormal(scale) || !(std::abs(steps) < kMostSteps) || scale / to >= kMostRatio ||
        scale / to < kLeastRatio)
      return std::nullopt;
    result.scales.push_back(scale);
    result.steps.push_back(int32_t(steps));
  }
  return result;
}

template std::optional<IntegerBias> integerBiasOf(QuantizedConvOp);
template std::optional<IntegerBias> integerBiasOf(QuantizedLinearOp);

} // namespace mlir::model::pte
