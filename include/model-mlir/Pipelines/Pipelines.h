#ifndef MODEL_MLIR_PIPELINES_PIPELINES_H
#define MODEL_MLIR_PIPELINES_PIPELINES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::model {

struct CompileOptions {
  /// In order of preference. Empty, or "none", leaves everything to the plain kernels.
  std::vector<std::string> backends = {"native", "xnnpack"};
  /// NAME=N or NAME=MIN:MAX.
  std::vector<std::string> dims;
  /// Leaves the weights of f32 linears unpacked, outside the regions.
  bool dynamicLinear = false;
  /// Limits dynamicLinear to the weights that have several users.
  bool sharedOnly = false;
};

/// Everything between an importer and the translator. Fails on a back end that does not exist.
Status buildCompilePipeline(OpPassManager &passes, const CompileOptions &options);

/// Registers every pass, and the pipeline as `model-pipeline`.
void registerPassesAndPipelines();

} // namespace mlir::model

#endif
