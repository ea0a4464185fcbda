#include "Families.h"
#include "ShortForms.h"

#define GET_OP_CLASSES
#include "model-mlir/Dialect/ElementwiseOps.cpp.inc"

void mlir::model::addElementwiseOps(ModelDialect &dialect) {
  dialect.addFamily<
#define GET_OP_LIST
#include "model-mlir/Dialect/ElementwiseOps.cpp.inc"
      >();
}
