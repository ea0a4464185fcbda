// The back ends that the compiler knows.

#ifndef MODEL_MLIR_DIALECT_BACKENDS_H
#define MODEL_MLIR_DIALECT_BACKENDS_H

#include "model-mlir/Ops/Support.h"

#include "llvm/ADT/ArrayRef.h"

namespace mlir::model {

/// Adds a host's back end, for `--partition-backend`, the pipeline and the translator. Call it
/// before any thread compiles. The table must stay alive. Fails on a name that is taken.
model_mlir::Status registerBackend(const model_mlir::SupportTable &table);

llvm::ArrayRef<const model_mlir::SupportTable *> knownBackends();
/// Null if there is none of that name.
const model_mlir::SupportTable *findBackend(std::string_view name);

} // namespace mlir::model

#endif
