#include "Node.h"

namespace mlir::model::torch {

void addExpertOps(Handlers &) {}

} // namespace mlir::model::torch
