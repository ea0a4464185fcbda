// MLIR's reducer, with the dialects and the passes of model-opt.

#include "ReduceModel.h"
#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/Pipelines/Pipelines.h"

#include "mlir/Tools/mlir-reduce/MlirReduceMain.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::model;

int main(int argc, char **argv) {
  registerTransformsPasses();
  registerPassesAndPipelines();
  registerReduceModel();
  DialectRegistry registry;
  registerInputDialects(registry);
  MLIRContext context(registry);
  return failed(mlirReduceMain(argc, argv, context));
}
