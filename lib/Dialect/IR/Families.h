#ifndef MODEL_MLIR_DIALECT_FAMILIES_H
#define MODEL_MLIR_DIALECT_FAMILIES_H

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

void addElementwiseOps(ModelDialect &dialect);
void addNeuralOps(ModelDialect &dialect);
void addQuantOps(ModelDialect &dialect);
void addReduceOps(ModelDialect &dialect);
void addShapeOps(ModelDialect &dialect);
void addSignalOps(ModelDialect &dialect);
void addStateOps(ModelDialect &dialect);
void addStructureOps(ModelDialect &dialect);

} // namespace mlir::model

#endif
