#include "model-mlir/PTE/Passes.h"
#include "PassList.h"
#include "model-mlir/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"

namespace mlir::model {

Status addPtePasses(OpPassManager &passes, const PteOptions &options) {
  if (options.dynamicLinear && !options.xnnpack)
    return makeError("--dynamic-linear needs the xnnpack back end in a .pte");
  passes.addPass(pte::createHoistSlices());
  passes.addPass(pte::createDecompose());
  passes.addPass(createFoldShapes());
  // With attention decomposed, this only makes model.update.
  passes.addPass(createUpdateInPlace());
  passes.addPass(pte::createLegalize(options.xnnpack));
  if (options.xnnpack)
    passes.addPass(pte::createPartitionXnnpack(options.dynamicLinear, options.sharedOnly));
  passes.addPass(pte::createBoundShapes());
  passes.addPass(pte::createLowerToAten());
  passes.addPass(pte::createMatchSignature());
  return {};
}

void registerPtePasses() {
  registerPass([] { return pte::createHoistSlices(); });
  registerPass([] { return pte::createDecompose(); });
  registerPass([] { return pte::createLegalize(); });
  registerPass([] { return pte::createPartitionXnnpack(); });
  registerPass([] { return pte::createBoundShapes(); });
  registerPass([] { return pte::createLowerToAten(); });
  registerPass([] { return pte::createMatchSignature(); });
}

} // namespace mlir::model
