// What the library's files share.

#ifndef MODEL_MLIR_LIB_QUANTIZATION_QUANTIZATION_H
#define MODEL_MLIR_LIB_QUANTIZATION_QUANTIZATION_H

#include "model-mlir/Quantization/Passes.h"
#include "model-mlir/Quantization/StoredWeights.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {

Status checkOptions(const QuantizeOptions &options);

/// Moves quantize and dequantize past the operators that only select or move elements.
void populateByteMovementPatterns(RewritePatternSet &patterns);
/// Removes what only a table shows to leave bytes as they are, such as a clamp to their range.
void dropIdentitiesOfBytes(FunctionOpInterface function);
/// Forms the operators that run between quantized layers.
void populateByteOperatorPatterns(RewritePatternSet &patterns, bool tables);

/// Quantizes the activations that enter and pass between these layers, to their ranges on the
/// inputs in a folder. Fails with an error.
LogicalResult quantizeActivations(FunctionOpInterface function, const DenseSet<Operation *> &layers,
                                  const std::string &folder);
/// Runs a function on the inputs in a folder, and gives the ui8 that suits each of some f32 values.
Result<std::vector<Uniform>> calibrate(func::FuncOp function, ArrayRef<Value> values,
                                       const std::string &folder);

/// A layer's location carries what the report needs to know of its weight before it was rounded.
constexpr StringLiteral kErrorNote = "quantization_error", kBytesNote = "original_bytes";

template <typename... Ops> bool holdsAny(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa<Ops...>(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

} // namespace mlir::model

#endif
