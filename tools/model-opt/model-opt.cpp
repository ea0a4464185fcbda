#include "model-mlir/Pipelines/Pipelines.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerTransformsPasses();
  mlir::model::registerPassesAndPipelines();
  mlir::DialectRegistry registry;
  registry.insert<mlir::model::ModelDialect, mlir::func::FuncDialect>();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The model dialect's optimizer\n", registry));
}
