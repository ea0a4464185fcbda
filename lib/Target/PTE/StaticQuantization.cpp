#include "StaticQuantization.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Ops/Scalars.h"

#include "llvm/ADT/EquivalenceClasses.h"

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

/// The attribute that says what the bytes of an operand stand for, or nothing.
static StringRef typeNameOf(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<QuantizedAddOp, QuantizedMulOp>(op))
    return use.getOperandNumber() == 0 ? "lhs_type" : "rhs_type";
  return use.getOperandNumber() == 0 && op->getAttr("input_type") ? "input_type" : "";
}

static void shiftToSigned(Operation *op, StringRef name) {
  const Uniform old = *toUniform(op->getAttr(name));
  op->setAttr(name, TypeAttr::get(toType(op->getContext(),
                                         {old.scale, int16_t(old.zeroPoint - 128), DType::I8})));
}

void makeActivationsSigned(Operation *function) {
  // The values that must keep one element type, and those among them that must stay as they are.
  llvm::EquivalenceClasses<void *> groups;
  SmallVector<Value> values, fixed;
  function->walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !isTensorOf(op->getResultTypes()[0], kByteTypes) ||
        dtypeOf(op->getResult(0)) != DType::U8)
      return;
    Value value = values.emplace_back(op->getResult(0));
    groups.insert(value.getAsOpaquePointer());
    for (Value source : movesBytes(op) ? ValueRange(op->getOperands()) : ValueRange()) {
      if (isa<ShapeType>(source.getType()))
        continue;
      groups.unionSets(value.getAsOpaquePointer(), source.getAsOpaquePointer());
      if (!defOf(source.getDefiningOp()) || source.getDefiningOp()->getNumResults() != 1)
        fixed.push_back(value);
    }
    if (!(movesBytes(op) || op->getAttr("result_type")) || isa<DelegateOp>(op->getParentOp()) ||
        !llvm::all_of(value.getUses(), [](OpOperand &use) {
          return movesBytes(use.getOwner()) || isa<ComputeShapeOp>(use.getOwner()) ||
                 !typeNameOf(use).empty();
        }))
      fixed.push_back(value);
  });
  DenseSet<void *> kept;
  for (Value value : fixed)
    kept.insert(groups.getLeaderValue(value.getAsOpaquePointer()));
  for (Value value : values) {
    if (kept.contains(groups.getLeaderValue(value.getAsOpaquePointer())))
      continue;
    value.setType(tensorType(value.getContext(), DType::I8, sizesOf(value)));
    if (!movesBytes(value.getDefiningOp()))
      shiftToSigned(value.getDefiningOp(), "result_type");
    for (OpOperand &use : value.getUses())
      if (const StringRef name = typeNameOf(use); !name.empty())
        shiftToSigned(use.getOwner(), name);
  }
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
