#include "Families.h"

#define GET_OP_CLASSES
#include "model-mlir/Dialect/ShapeOps.cpp.inc"

void mlir::model::addShapeOps(ModelDialect &dialect) {
  dialect.addFamily<
#define GET_OP_LIST
#include "model-mlir/Dialect/ShapeOps.cpp.inc"
      >();
}
