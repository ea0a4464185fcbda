#include "Families.h"

#define GET_OP_CLASSES
#include "model-mlir/Dialect/QuantOps.cpp.inc"

void mlir::model::addQuantOps(ModelDialect &dialect) {
  dialect.addFamily<
#define GET_OP_LIST
#include "model-mlir/Dialect/QuantOps.cpp.inc"
      >();
}
