// Chooses the activations that static quantization keeps in bytes.

#include "Quantization.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::model {
namespace {

/// Whether the result has only elements of the first operand, and so can keep its type.
bool selects(Operation *op) {
  auto pool = dyn_cast<MaxPoolOp>(op);
  return isa<PermuteOp, RefineOp, ReshapeOp, SliceOp, SqueezeOp, UnsqueezeOp>(op) ||
         (pool && pool.getLayout() == Layout::ChannelsLast);
}

/// The operands that an operator between layers could take as bytes; none if it needs floats.
SmallVector<Value> byteOperands(Operation *op) {
  if (!defOf(op) || op->getNumResults() != 1 || dtypeOf(op->getResult(0)) != DType::F32)
    return {};
  if (isa<AddOp, MulOp, ConcatOp>(op) || hasFlag(op, OpFlags::Elementwise)) {
    auto computed = llvm::filter_to_vector(op->getOperands(), [&](Value operand) {
      return isa<ConcatOp>(op) || !constantScalar(operand);
    });
    return computed.size() == 1 || isa<AddOp, MulOp, ConcatOp>(op) ? computed
                                                                   : SmallVector<Value>();
  }
  auto pool = dyn_cast<AvgPoolOp>(op);
  if (selects(op) || isa<ReduceMeanOp>(op) || (pool && pool.getLayout() == Layout::ChannelsLast))
    return {op->getOperand(0)};
  return {};
}

struct Plan {
  Plan(FunctionOpInterface function, const DenseSet<Operation *> &layers) {
    const SmallVector<Operation *> ops = undelegatedOps(function);
    const bool convolves =
        llvm::any_of(ops, [&](Operation *op) { return isa<ConvOp>(op) && layers.contains(op); });
    auto isAvailable = [&](Value value) { return available.contains(value); };
    // Beside convolutions, a linear whose input is floats anyway is better off rounding it itself.
    for (Operation *op : ops) {
      if (layers.contains(op) && !isa<GatherOp>(op)) {
        if (isa<ConvOp>(op) || !convolves || isAvailable(op->getOperand(0))) {
          statics.insert(op);
          available.insert(op->getResult(0));
        }
      } else if (auto operands = byteOperands(op);
                 !operands.empty() && llvm::all_of(operands, isAvailable)) {
        available.insert(op->getResult(0));
      }
    }
    // Only what leads to a layer is quantized, so a model's outputs are never rounded for nothing.
    for (Operation *op : llvm::reverse(ops)) {
      if (statics.contains(op)) {
        auto layer = cast<LayerOpInterface>(op);
        wanted.insert(layer.getInput());
        if (Value residual = layer.getResidual(); residual && isAvailable(residual))
          wanted.insert(residual);
      } else if (op->getNumResults() == 1 && wanted.contains(op->getResult(0)) &&
                 isAvailable(op->getResult(0))) {
        wanted.insert_range(byteOperands(op));
      }
    }
  }

  /// The value whose range a quantized one takes.
  Value source(Value value) const {
    while (available.contains(value) && selects(value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    return value;
  }

  /// The layers that read bytes.
  DenseSet<Operation *> statics;
  /// The values that could be computed as bytes, and those that are quantized.
  DenseSet<Value> available;
  llvm::SetVector<Value> wanted;
};

} // namespace

LogicalResult quantizeActivations(FunctionOpInterface function, const DenseSet<Operation *> &layers,
                                  const std::string &folder) {
  if (!function.isPublic())
    return success();
  const Plan plan(function, layers);
  if (plan.wanted.empty())
    return success();
  auto method = dyn_cast<func::FuncOp>(*function);
  if (!method)
    return emitError(function.getLoc(), "calibration runs the model, so it needs a func.func");
  const SmallVector<Value> sources =
      llvm::map_to_vector(plan.wanted, [&](Value value) { return plan.source(value); });
  Result<std::vector<Uniform>> types = calibrate(method, sources, folder);
  if (!types.ok())
    return emitError(function.getLoc(), types.message());
  OpBuilder builder(function.getContext());
  for (auto [wanted, uniform] : llvm::zip(plan.wanted, *types)) {
    Value value = wanted;
    builder.setInsertionPointAfterValue(value);
    GraphBuilder b(builder, value.getLoc());
    const Type type = toType(b.context(), uniform);
    Value bytes = b.op<QuantizeOp>(value, type);
    Value rounded = b.op<DequantizeOp>(bytes, type);
    value.replaceUsesWithIf(rounded, [&](OpOperand &use) {
      Operation *user = use.getOwner();
      return plan.available.contains(value) ? user != bytes.getDefiningOp()
                                            : plan.statics.contains(user);
    });
  }
  return success();
}

} // namespace mlir::model
