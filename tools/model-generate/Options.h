#ifndef MODEL_MLIR_TOOLS_MODEL_GENERATE_OPTIONS_H
#define MODEL_MLIR_TOOLS_MODEL_GENERATE_OPTIONS_H

#include "model-mlir/Generation/Generator.h"

namespace model_mlir::generate_tool {

extern const char *const kUsage;

struct Options {
  std::string program;
  std::optional<std::string> prompt, system, audio, history, jsonSchema, packedCache;
  bool chat = false, raw = false, stats = false, help = false;
  GenerateOptions generate;
  InstanceOptions instance;
};

Result<Options> parseOptions(std::span<char *> arguments);

} // namespace model_mlir::generate_tool

#endif
