#include "model-mlir/Partition/Passes.h"

namespace mlir::model {

void registerPartitionPasses(const BackendRegistry &backends) {
  registerPass([=] { return createFuseActivations(backends); });
  registerPass([=] { return createPartitionBackend(backends); });
}

} // namespace mlir::model
