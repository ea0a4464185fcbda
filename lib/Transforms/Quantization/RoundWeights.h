// Chooses the integers and the scales that stand for a weight's floats.

#ifndef MODEL_MLIR_LIB_QUANTIZATION_ROUNDWEIGHTS_H
#define MODEL_MLIR_LIB_QUANTIZATION_ROUNDWEIGHTS_H

#include "model-mlir/Runtime/Tensor.h"

#include <vector>

namespace model_mlir {

struct WeightFormat {
  int64_t bits, groupSize;
  bool positiveScales = false;
};

struct RoundingError {
  double squaredError = 0, squaredWeights = 0;
};

/// Rounds one row into the dialect's layout. With 8 bits it has one f32 scale, and with 4 a bf16
/// scale for each group. `importance` weighs each feature's squared error, and may be null.
void roundRow(std::span<const float> row, const float *importance, WeightFormat format,
              uint8_t *integers, void *scales, RoundingError &error);

/// Reads `count` rows from `first` as f32, from a matrix that may be unaligned and transposed.
void readRows(const Tensor &matrix, bool transposed, int64_t first, int64_t count, float *rows);

} // namespace model_mlir

#endif
