#include "Families.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

#define GET_OP_CLASSES
#include "model-mlir/Dialect/StructureOps.cpp.inc"

namespace mlir::model {

void addStructureOps(ModelDialect &dialect) {
  dialect.addFamily<
#define GET_OP_LIST
#include "model-mlir/Dialect/StructureOps.cpp.inc"
      >();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }
OpFoldResult ConstantShapeOp::fold(FoldAdaptor) { return getValueAttr(); }

LogicalResult ConstantOp::verify() {
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(getValue()))
    return emitOpError("must be dense, or a dense resource");
  if (!getType().hasStaticShape() ||
      !byteSize(*toDType(getType().getElementType()), getType().getShape()))
    return emitOpError("needs a static shape that fits in memory");
  return success();
}

LogicalResult ConstantShapeOp::verify() {
  return getValue().size() == getType().getLength() ? success()
                                                    : emitOpError() << "has " << getValue().size()
                                                                    << " entries, but its type has "
                                                                    << getType().getLength();
}

static LogicalResult checkTypes(Operation *op, const char *what, TypeRange actual,
                                TypeRange expected) {
  if (llvm::equal(actual, expected, areCompatible))
    return success();
  return op->emitOpError() << what << " (" << actual << ") do not match (" << expected << ")";
}

static LogicalResult checkYield(Operation *op, Region &region, TypeRange expected) {
  auto yield = dyn_cast_or_null<YieldOp>(region.front().empty() ? nullptr : &region.front().back());
  return yield ? checkTypes(op, "yielded values", yield.getOperandTypes(), expected)
               : op->emitOpError("must end with model.yield");
}

LogicalResult DelegateOp::verifyRegions() {
  for (Operation &op : getBody().front())
    if (op.getNumRegions())
      return emitOpError("cannot hold another region");
  SmallVector<Type> inputs(getInputs().getTypes());
  for (auto [input, argument] : llvm::zip(inputs, getBody().getArgumentTypes()))
    if (isa<ShapeType>(argument) &&
        input == tensorType(getContext(), DType::I64, sizesOf(argument)))
      input = argument;
  return success(
      succeeded(checkTypes(*this, "region arguments", getBody().getArgumentTypes(), inputs)) &&
      succeeded(checkYield(*this, getBody(), getResultTypes())));
}

LogicalResult IfOp::verifyRegions() {
  return success(succeeded(checkYield(*this, getThenRegion(), getResultTypes())) &&
                 succeeded(checkYield(*this, getElseRegion(), getResultTypes())));
}

/// RegionBranchOpInterface has verified the carried values.
LogicalResult LoopOp::verifyRegions() {
  Builder builder(getContext());
  const size_t carried = getCarried().size();
  Block &body = getBody().front();
  if (body.empty() || body.back().getNumOperands() == 0 ||
      !isTensorOf(body.back().getOperand(0).getType(), kBoolType))
    return emitOpError("must yield a condition first");
  SmallVector<Type> arguments = {RankedTensorType::get({}, builder.getI64Type())},
                    yields = {body.back().getOperand(0).getType()};
  llvm::append_range(arguments, getCarried().getTypes());
  for (auto [index, type] : llvm::enumerate(getResultTypes())) {
    auto tensor = cast<RankedTensorType>(type);
    if (index >= carried && tensor.getRank() == 0)
      return emitOpError("a stack needs a first dimension");
    yields.push_back(index < carried ? tensor : tensor.clone(tensor.getShape().drop_front()));
  }
  return success(
      succeeded(checkTypes(*this, "region arguments", body.getArgumentTypes(), arguments)) &&
      succeeded(checkYield(*this, getBody(), yields)));
}

} // namespace mlir::model
