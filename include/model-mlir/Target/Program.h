#ifndef MODEL_MLIR_TARGET_PROGRAM_H
#define MODEL_MLIR_TARGET_PROGRAM_H

#include "model-mlir/Dialect/ModelDialect.h"
#include "model-mlir/Ops/SupportTable.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace mlir::model {

/// Bytes that a program carries by name, for Program::attachment.
using Attachments = std::map<std::string, std::string>;

/// Writes a module as a .mprog file, with a method for each public function. It writes what it is
/// given, or nothing but one error that lists all that the runtime could not run. A host with
/// back ends of its own gives their tables too.
LogicalResult emitProgram(ModuleOp module, function_ref<void(Bytes)> write,
                          ArrayRef<const SupportTable *> backends = kBuiltinSupport,
                          const Attachments &attachments = {});

} // namespace mlir::model

#endif
