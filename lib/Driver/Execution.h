// Runs IR on the runtime, and compares what it gives.

#ifndef MODEL_MLIR_LIB_VERIFY_EXECUTION_H
#define MODEL_MLIR_LIB_VERIFY_EXECUTION_H

#include "model-mlir/Verify/Verify.h"

namespace mlir::model {

using Tensors = std::vector<OwnedTensor>;

/// IR as a loaded program.
class Executable {
public:
  /// Leaves the module as it is. It need not have been through any pass.
  static Result<Executable> of(ModuleOp module, const VerifyOptions &options);

  const Program &program() const { return *loaded; }
  /// Runs from the initial state. A program with state runs twice, so that what the first run wrote
  /// shows in the outputs, which then follow each other.
  Result<Tensors> run(size_t method, const InputSet &inputs) const;

private:
  std::vector<std::byte> bytes;
  std::shared_ptr<const Program> loaded;
};

struct Difference {
  /// As a share of the largest magnitude. Infinite for another shape, integer or special value.
  double share = 0;
  size_t output = 0;
  std::string text;
};

/// That of the output which differs most.
Difference compare(const Tensors &actual, const Tensors &expected);

} // namespace mlir::model

#endif // MODEL_MLIR_LIB_VERIFY_EXECUTION_H
