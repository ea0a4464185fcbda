#include "model-mlir/PTE/Passes.h"
#include "model-mlir/PTE/Emit.h"

namespace mlir::model {

Status addPtePasses(OpPassManager &, const PteOptions &) { return {}; }
void registerPtePasses() {}
LogicalResult emitPte(ModuleOp module, function_ref<void(Bytes)>) {
  return emitError(module.getLoc(), ".pte programs cannot be written yet");
}
std::vector<std::string> pteKernels(ModuleOp) { return {}; }

} // namespace mlir::model
