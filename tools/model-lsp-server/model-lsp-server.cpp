// MLIR's language server, with the dialects of model-opt.

#include "model-mlir/Conversion/Passes.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::model::registerInputDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
