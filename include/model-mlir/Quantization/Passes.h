#ifndef MODEL_MLIR_QUANTIZATION_PASSES_H
#define MODEL_MLIR_QUANTIZATION_PASSES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/JSON.h"

namespace mlir::model {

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

void addQuantizedImportPasses(OpPassManager &passes);
Status addQuantizePasses(OpPassManager &passes, const QuantizeOptions &options);
void registerQuantizationPasses();
llvm::json::Array describeQuantization(ModuleOp module);

} // namespace mlir::model

#endif
