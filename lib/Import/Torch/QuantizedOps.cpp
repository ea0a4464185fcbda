#include "Node.h"

namespace mlir::model::torch {

void addQuantizedOps(Handlers &) {}

} // namespace mlir::model::torch
