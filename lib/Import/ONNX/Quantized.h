// What the quantized operators of ONNX and of ONNX Runtime are made of.

#ifndef MODEL_MLIR_LIB_IMPORT_ONNX_QUANTIZED_H
#define MODEL_MLIR_LIB_IMPORT_ONNX_QUANTIZED_H

#include "Node.h"
#include "model-mlir/Quantization/StoredWeights.h"

namespace mlir::model::onnx {

/// A scale, and a zero point that may be null.
struct Parameters {
  /// Inputs `index` and `index + 1`.
  static Parameters at(Node &n, size_t index, int64_t axis = 1) {
    return {n.input(index), n.optional(index + 1), axis};
  }

  Value scale, zero;
  int64_t axis = 1, block = 0;
};

/// As DequantizeLinear, to f32. A constant weight stays quantized.
Value dequantized(Node &n, Value x, const Parameters &parameters);
/// As QuantizeLinear. Without a zero point the result has the type `otherwise`.
Value quantized(Node &n, Value x, const Parameters &parameters, DType otherwise = DType::U8);
/// As MatMulInteger.
Value integerMatmul(Node &n, Value a, Value b, Value aZero, Value bZero);

void addMicrosoftQuantizedOps(Handlers &ops);

} // namespace mlir::model::onnx

#endif
