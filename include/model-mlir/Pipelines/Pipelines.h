#ifndef MODEL_MLIR_PIPELINES_PIPELINES_H
#define MODEL_MLIR_PIPELINES_PIPELINES_H

#include "model-mlir/Quantization/Passes.h"
#include "model-mlir/Vulkan/Passes.h"

namespace mlir::model {

enum class Target : uint8_t {
  /// A .mprog file, for our runtime.
  Program,
  /// A .pte file, for ExecuTorch's.
  Pte,
};

struct CompileOptions {
  /// In order of preference. Empty, or "none", leaves everything to the plain kernels.
  std::vector<std::string> backends = {"native", "xnnpack"};
  /// NAME=N or NAME=MIN:MAX.
  std::vector<std::string> dims;
  /// Leaves the weights of f32 linears unpacked, outside the regions.
  bool dynamicLinear = false;
  /// Limits dynamicLinear to the weights that have several users.
  bool sharedOnly = false;
  Target target = Target::Program;
  VulkanOptions vulkan;
  QuantizeOptions quantize;
};

/// Everything between an importer and the translator. Fails on options that make no sense.
Status buildCompilePipeline(OpPassManager &passes, const CompileOptions &options);

/// Registers every pass, and the pipeline as `model-pipeline`. Further calls do nothing.
void registerPassesAndPipelines();

} // namespace mlir::model

#endif
