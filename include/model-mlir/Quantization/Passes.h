// Quantizes models, and turns the ones that others quantized into the quantized operators.
//
// Both kinds first take one form: float operators, with `model.dequantize_weight` before a weight,
// and `model.quantize` and `model.dequantize`, or `model.fake_quantize`, before an activation.
// `--fuse-quantized` then makes the operators that compute in integers.

#ifndef MODEL_MLIR_QUANTIZATION_PASSES_H
#define MODEL_MLIR_QUANTIZATION_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/JSON.h"

namespace mlir::model {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "model-mlir/Quantization/Passes.h.inc"

struct QuantizeOptions {
  /// "int8" or "int4"; empty leaves the model as it is.
  std::string mode;
  /// 0 for the default.
  int64_t groupSize = 0;
  /// The layers to leave out, by name.
  std::vector<std::string> skip;
  /// A folder of inputs, for static quantization.
  std::string calibration;
};

enum class QuantizeFor : uint8_t {
  Kernels,
  /// It takes no negative scale, and no tables.
  ExecuTorch,
  /// Leaves activations of bytes for a later call.
  WeightsOnly,
};

/// Adds what must run after the fusions.
Status addQuantizePasses(OpPassManager &passes, const QuantizeOptions &options,
                         QuantizeFor purpose = QuantizeFor::Kernels);
/// An object for each layer that has a quantized weight.
llvm::json::Array describeQuantization(ModuleOp module);

} // namespace mlir::model

#endif
