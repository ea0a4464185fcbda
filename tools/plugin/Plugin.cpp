// Gives the stock mlir-opt the dialect, the passes and the pipeline.

#include "model-mlir/Pipelines/Pipelines.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

// Either flag loads everything, and both may be given.

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ModelMLIR", MODEL_MLIR_VERSION, [](DialectRegistry *registry) {
            registry->insert<model::ModelDialect>();
            model::registerPassesAndPipelines();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ModelMLIR", MODEL_MLIR_VERSION,
          [] { model::registerPassesAndPipelines(); }};
}
