#ifndef MODEL_MLIR_PARTITION_COMPILEOPTIONS_H
#define MODEL_MLIR_PARTITION_COMPILEOPTIONS_H

#include "model-mlir/Quantization/Passes.h"

namespace mlir::model {

enum class Target : uint8_t {
  /// A .mprog file, for our runtime.
  Program,
  /// A .pte file, for ExecuTorch's.
  Pte,
};

struct VulkanOptions {
  /// Empty for the default.
  std::vector<int64_t> textureLimits;
  /// In bytes; 0 for the default.
  int64_t bufferLimit = 0;
  std::vector<std::string> allow, refuse;
};

struct CompileOptions {
  /// In order of preference. Empty, or "none", leaves everything to the plain kernels.
  std::vector<std::string> backends = {"native", "xnnpack"};
  /// NAME=N or NAME=MIN:MAX.
  std::vector<std::string> dims;
  /// "f16" lets back ends store and compute in 16 bits. Empty is "f32".
  std::string precision;
  /// Leaves the weights of f32 linears unpacked, outside the regions.
  bool dynamicLinear = false;
  /// Limits dynamicLinear to the weights that have several users.
  bool sharedOnly = false;
  Target target = Target::Program;
  VulkanOptions vulkan;
  QuantizeOptions quantize;
  /// Takes Linalg's operations in. Without it they stay the host's.
  bool fromLinalg = false;
};

/// How an option is written, for `model-compile` and for `--model-pipeline` alike.
struct OptionText {
  StringRef name, value, description;
  /// Set for a list whose items may hold commas: the flag that gives one item, and is repeated.
  StringRef itemFlag = {};
};

/// Calls `visit(field, text)` on each option that takes a value.
template <typename Visit> void forEachOption(CompileOptions &options, Visit visit) {
  visit(options.backends, OptionText{"backends", "list",
                                     "Back ends in order of preference, or none; the default is "
                                     "native,xnnpack, and vulkan is a third"});
  visit(options.dims,
        OptionText{"dims", "NAME=N|NAME=MIN:MAX", "Fixes or bounds a dynamic dimension", "dim"});
  visit(options.precision,
        OptionText{"precision", "f32|f16",
                   "Lets back ends store and compute in 16 bits; the default is f32"});
  visit(options.vulkan.textureLimits,
        OptionText{"texture-limits", "X,Y,Z",
                   "The largest Vulkan image; the default is 16384,16384,2048"});
  visit(options.vulkan.bufferLimit,
        OptionText{"buffer-limit", "bytes", "The largest Vulkan buffer"});
  visit(options.vulkan.allow,
        OptionText{"vulkan-allow", "list", "The only operators that Vulkan may take"});
  visit(options.vulkan.refuse,
        OptionText{"vulkan-refuse", "list", "Operators that Vulkan must leave"});
  visit(options.quantize.mode, OptionText{"quantize", "int8|int4", "Quantizes the weights"});
  visit(options.quantize.groupSize,
        OptionText{"group-size", "N", "The int4 weights that share a scale"});
  visit(options.quantize.skip,
        OptionText{"quantize-skip", "name", "A layer to leave unquantized", "quantize-skip"});
  visit(options.quantize.calibration,
        OptionText{"calibrate", "folder",
                   "Quantizes activations too, to their ranges on these .npy inputs"});
}

} // namespace mlir::model

#endif
