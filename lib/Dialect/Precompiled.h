// The headers that nearly every file of the compiler includes.

#ifndef MODEL_MLIR_DIALECT_PRECOMPILED_H
#define MODEL_MLIR_DIALECT_PRECOMPILED_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <map>
#include <variant>

#endif
