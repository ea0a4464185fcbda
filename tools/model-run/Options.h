#ifndef MODEL_MLIR_TOOLS_MODEL_RUN_OPTIONS_H
#define MODEL_MLIR_TOOLS_MODEL_RUN_OPTIONS_H

#include "model-mlir/Runtime/Inputs.h"

namespace model_mlir::runner {

struct Options {
  std::string program, method, outputDir, packedCache, trace;
  /// Each is NAME=FILE.
  std::vector<std::string> inputs;
  InputSources sources;
  InstanceOptions instance;
  int64_t benchmarkRuns = 0;
  bool info = false, profile = false, json = false, help = false, listDevices = false;
};

extern const char *const kUsage;

Result<Options> parseOptions(std::span<char *> arguments);

/// Moves `inputs` into `sources`. A name and a path may both hold '=', so it takes the signature.
Status resolveInputs(Options &options, const Signature &signature);

} // namespace model_mlir::runner

#endif
