// Checks a compiled model against its unoptimised import, and finds where they part.

#ifndef MODEL_MLIR_VERIFY_VERIFY_H
#define MODEL_MLIR_VERIFY_VERIFY_H

#include "model-mlir/Dialect/ModelDialect.h"
#include "model-mlir/Ops/SupportTable.h"
#include "model-mlir/Runtime/Inputs.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::model {

struct VerifyOptions {
  /// Reads the model afresh. It is called several times, each with a new context.
  std::function<OwningOpRef<ModuleOp>(MLIRContext *)> import;
  /// Adds the passes that made the compiled module. They must be scheduled on the module.
  std::function<Status(OpPassManager &)> addPasses;
  /// Paths of .npy files, by input name. Other inputs are made up.
  std::map<std::string, std::string, std::less<>> inputs = {};
  /// As a share of an output's largest magnitude. The default is 1e-4, 0.03 for a model that
  /// computes in 16 bits, and 0.2 for a quantized one.
  std::optional<double> tolerance = std::nullopt;
  const KernelRegistry *kernels = &defaultRegistry();
  /// As for `emitProgram`.
  std::vector<const SupportTable *> backends = {std::begin(kBuiltinSupport),
                                                std::end(kBuiltinSupport)};
};

/// Gives the largest difference, as a share of its output's largest magnitude. If that is past the
/// tolerance, the error names the first pass and the first source operator that differ.
Result<double> verifyCompilation(ModuleOp compiled, const VerifyOptions &options);

} // namespace mlir::model

#endif // MODEL_MLIR_VERIFY_VERIFY_H
