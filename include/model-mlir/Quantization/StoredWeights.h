// Builds `model.dequantize_weight` from the layouts in which models store quantized weights.

#ifndef MODEL_MLIR_QUANTIZATION_STOREDWEIGHTS_H
#define MODEL_MLIR_QUANTIZATION_STOREDWEIGHTS_H

#include "model-mlir/Dialect/GraphBuilder.h"

namespace mlir::model {

/// A constant whose elements `fill` writes. They start as zeros.
ElementsAttr makeElements(MLIRContext *context, DType type, const Shape &shape,
                          function_ref<void(const Tensor &)> fill);

/// A weight as `model.dequantize_weight` takes it, read element by element.
struct WeightSource {
  /// Of the floats. The first axis has the rows.
  Shape shape;
  int64_t bits, groupSize;
  DType scaleType;
  /// From -128 or -8.
  function_ref<int(int64_t row, int64_t feature)> integer;
  function_ref<float(int64_t row, int64_t group)> scale;
  function_ref<int(int64_t row, int64_t group)> zero;
  /// Takes the place of `integer`, where the bytes already have the dialect's layout.
  ElementsAttr stored = {};
};
Value buildWeight(GraphBuilder &b, const WeightSource &source);

/// How ONNX's DequantizeLinear lays out its scales and zero points.
struct Granularity {
  /// It does not matter if there is one scale.
  int64_t axis = 0;
  /// If it is positive, the scales have the weight's rank.
  int64_t block = 0;
  /// The integers have 4 bits, each in a byte.
  bool nibbles = false;
};

/// The f32 that constant bytes of rank 2 or more stand for. The zero point may be null. Gives null,
/// and builds nothing, if an operand is no constant or the shapes do not fit.
Value dequantizeStored(GraphBuilder &b, Value integers, Value scale, Value zero,
                       Granularity granularity);

} // namespace mlir::model

#endif
