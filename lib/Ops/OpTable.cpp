#include "model-mlir/Ops/OpDef.h"

namespace model_mlir::ops {
#define GET_DEFINITIONS
#include "model-mlir/Ops/OpTable.inc"
} // namespace model_mlir::ops
