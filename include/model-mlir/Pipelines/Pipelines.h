#ifndef MODEL_MLIR_PIPELINES_PIPELINES_H
#define MODEL_MLIR_PIPELINES_PIPELINES_H

#include "model-mlir/Backends/Builtin.h"

namespace mlir::model {

/// Everything between an importer and the translator. Fails on options that make no sense.
Status buildCompilePipeline(OpPassManager &passes, const CompileOptions &options,
                            const BackendRegistry &backends = builtinBackends());

/// Registers every pass, and the pipeline as `model-pipeline`. Those that take a back end's name
/// look it up in a copy of `backends`. Further calls do nothing.
void registerPassesAndPipelines(const BackendRegistry &backends = builtinBackends());

} // namespace mlir::model

#endif
