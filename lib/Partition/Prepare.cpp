#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Transforms/FuseSeparable.h"
#include "model-mlir/Transforms/Passes.h"

namespace mlir::model {

void addRecomposingPasses(OpPassManager &passes, bool keepWeights, bool inPlace) {
  passes.addPass(createFoldShapes());
  passes.addPass(createLegalizeTypes({keepWeights}));
  passes.addPass(createShareWeights());
  passes.addPass(createFuseTransformers());
  if (inPlace)
    passes.addPass(createUpdateInPlace());
  passes.addPass(createFoldBatchNorm());
}

void addEpiloguePasses(OpPassManager &passes, bool native) {
  passes.addPass(createFoldConstants());
  passes.addPass(createConvTransposeToConv());
  passes.addPass(createFoldShapes());
  passes.addPass(createFuseActivations({native}));
}

void addNativePasses(OpPassManager &passes) {
  passes.addPass(createFuseSeparable());
  passes.addPass(createNarrowWeights());
}

} // namespace mlir::model
