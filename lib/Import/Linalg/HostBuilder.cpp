#include "LoopNest.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::model::raising {

/// Also for arithmetic on constants, which not every compiler folds.
static Attribute folded(Value scalar, unsigned depth = 0) {
  constexpr unsigned kMostDepth = 4;
  Attribute number;
  Operation *op = scalar.getDefiningOp();
  if (matchPattern(scalar, m_Constant(&number)) || depth == kMostDepth || !op ||
      !isa_and_nonnull<arith::ArithDialect>(op->getDialect()) || op->getNumResults() != 1)
    return number;
  const auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value x) { return folded(x, depth + 1); });
  // MLIR folds this one only where nothing is rounded.
  if (auto cast = dyn_cast<arith::TruncFOp>(op); cast && !cast.getRoundingmode())
    if (auto wide = dyn_cast_or_null<FloatAttr>(operands[0]))
      return FloatAttr::get(cast.getType(), wide.getValueAsDouble());
  SmallVector<OpFoldResult> results;
  return !llvm::is_contained(operands, nullptr) && succeeded(op->fold(operands, results)) &&
                 !results.empty()
             ? dyn_cast<Attribute>(results.front())
             : nullptr;
}

std::optional<double> uniformValue(Value value) {
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    return uniformValue(fill.getInputs()[0]);
  if (auto expand = value.getDefiningOp<ExpandOp>())
    return uniformValue(expand.getInput());
  const Attribute number = folded(value);
  APFloat real(0.0);
  return number && matchPattern(number, m_ConstantFloat(&real))
             ? std::optional(real.convertToDouble())
             : std::nullopt;
}

Dims HostBuilder::dims(Value tensor) {
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return dims(fill.getOutputs()[0]);
  Dims all = types.shapeOf(tensor);
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    for (auto [dim, stated] : llvm::zip(all, empty.getMixedSizes()))
      dim = sizeOf(stated).value_or(dim);
  return all;
}

std::optional<Dim> HostBuilder::sizeOf(OpFoldResult index, unsigned depth) {
  constexpr unsigned kMostDepth = 12;
  if (const std::optional<int64_t> known = getConstantIntValue(index))
    return *known;
  Operation *op = llvm::cast<Value>(index).getDefiningOp();
  if (!op || depth > kMostDepth)
    return std::nullopt;
  if (auto read = dyn_cast<tensor::DimOp>(op)) {
    const std::optional<int64_t> axis = read.getConstantIndex();
    if (!axis || !isModelType(read.getSource().getType()) ||
        uint64_t(*axis) >= uint64_t(rankOf(read.getSource())))
      return std::nullopt;
    return dims(read.getSource())[*axis];
  }
  // Narrower integers could wrap.
  if (const Type type = op->getResult(0).getType(); !type.isIndex() && !type.isInteger(64))
    return std::nullopt;
  if (isa<arith::IndexCastOp>(op))
    return sizeOf(op->getOperand(0), depth + 1);
  auto is = [](ExprOp kind) { return [=](Operation *) { return kind; }; };
  const auto kind = llvm::TypeSwitch<Operation *, std::optional<ExprOp>>(op)
                        .Case<arith::AddIOp>(is(ExprOp::Add))
                        .Case<arith::SubIOp>(is(ExprOp::Sub))
                        .Case<arith::MulIOp>(is(ExprOp::Mul))
                        .Case<arith::FloorDivSIOp>(is(ExprOp::FloorDiv))
                        .Case<arith::CeilDivSIOp>(is(ExprOp::CeilDiv))
                        .Case<arith::DivSIOp, arith::DivUIOp>(is(ExprOp::TruncDiv))
                        .Case<arith::MinSIOp>(is(ExprOp::Min))
                        .Case<arith::MaxSIOp>(is(ExprOp::Max))
                        .Default([](Operation *) { return std::nullopt; });
  const std::optional<Dim> a = kind ? sizeOf(op->getOperand(0), depth + 1) : std::nullopt,
                           b = a ? sizeOf(op->getOperand(1), depth + 1) : std::nullopt;
  return b ? std::optional(apply(*kind, *a, *b)) : std::nullopt;
}

Value HostBuilder::sizes(ArrayRef<Dim> list) {
  hasFailed |= types.dependsOn(list, {});
  return hasFailed ? shape(IntList(list.size(), 1)) : types.materialize(*this, list);
}

Value HostBuilder::constantOf(Value scalar) {
  const Attribute number = toDType(scalar.getType()) ? folded(scalar) : nullptr;
  if (!isa_and_nonnull<FloatAttr, IntegerAttr>(number))
    return {};
  return constant(DenseElementsAttr::get(RankedTensorType::get({}, scalar.getType()), number));
}

} // namespace mlir::model::raising
