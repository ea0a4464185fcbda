#include "Families.h"
#include "ShortForms.h"

#define GET_OP_CLASSES
#include "model-mlir/Dialect/NeuralOps.cpp.inc"

void mlir::model::addNeuralOps(ModelDialect &dialect) {
  dialect.addFamily<
#define GET_OP_LIST
#include "model-mlir/Dialect/NeuralOps.cpp.inc"
      >();
}
