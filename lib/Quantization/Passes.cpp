#include "model-mlir/Quantization/Passes.h"

namespace mlir::model {

void addQuantizedImportPasses(OpPassManager &) {}
Status addQuantizePasses(OpPassManager &, const QuantizeOptions &options) {
  return options.mode.empty() ? Status() : makeError("models cannot be quantized yet");
}
void registerQuantizationPasses() {}
llvm::json::Array describeQuantization(ModuleOp) { return {}; }

} // namespace mlir::model
