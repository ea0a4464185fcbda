#include "Families.h"

#define GET_OP_CLASSES
#include "model-mlir/Dialect/SignalOps.cpp.inc"

void mlir::model::addSignalOps(ModelDialect &dialect) {
  dialect.addFamily<
#define GET_OP_LIST
#include "model-mlir/Dialect/SignalOps.cpp.inc"
      >();
}
