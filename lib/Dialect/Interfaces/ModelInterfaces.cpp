#include "model-mlir/Dialect/ModelDialect.h"

#include "model-mlir/Dialect/ModelInterfaces.cpp.inc"
