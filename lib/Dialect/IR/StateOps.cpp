#include "Families.h"

#define GET_OP_CLASSES
#include "model-mlir/Dialect/StateOps.cpp.inc"

namespace mlir::model {

void addStateOps(ModelDialect &dialect) {
  dialect.addFamily<
#define GET_OP_LIST
#include "model-mlir/Dialect/StateOps.cpp.inc"
      >();
}

LogicalResult GlobalOp::verify() {
  auto tensor = cast<RankedTensorType>(getType());
  if (!tensor.hasStaticShape() || !byteSize(*toDType(tensor.getElementType()), tensor.getShape()))
    return emitOpError("needs a static shape that fits in memory");
  if (ElementsAttr initial = getInitialAttr();
      initial && (initial.getType() != tensor ||
                  !isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(initial)))
    return emitOpError("needs a dense initial value of its own type");
  return success();
}

LogicalResult GetGlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto global = symbols.lookupNearestSymbolFrom<GlobalOp>(*this, getGlobalAttr());
  if (!global || global.getType() != getType().getTensor())
    return emitOpError() << "names no model.global of " << getType().getTensor();
  return success();
}

StringAttr globalOf(Value state) {
  auto named = state.getDefiningOp<GetGlobalOp>();
  return named ? named.getGlobalAttr().getAttr() : nullptr;
}

} // namespace mlir::model
