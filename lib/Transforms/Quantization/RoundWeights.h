// Chooses the integers and the scales that stand for a weight's floats.

#ifndef MODEL_MLIR_LIB_QUANTIZATION_ROUNDWEIGHTS_H
#define MODEL_MLIR_LIB_QUANTIZATION_ROUNDWEIGHTS_H

#include "model-mlir/Runtime/Tensor.h"

#include <vector>

namespace model_mlir {

struct WeightFormat {
  int64_t bits, groupSize;
  bool positiveScales = false;
  /// The floats are known to be integers of so many bits times their groups' scales.
  bool isExact = false;
};

struct RoundingError {
  double squaredError = 0, squaredWeights = 0;
};

/// Rounds one row into the dialect's layout. It has a bf16 scale for each group, or without groups
/// one of f32. `importance` weighs each feature's squared error, and may be null.
void roundRow(std::span<const float> row, const float *importance, WeightFormat format,
              uint8_t *integers, void *scales, RoundingError &error);

/// The fewest bits that hold a row exactly, with a bf16 scale for each group; or 0.
int64_t exactBits(std::span<const float> row, int64_t groupSize);

/// Reads `count` rows from `first` as f32, from a matrix that may be unaligned and transposed.
void readRows(const Tensor &matrix, bool transposed, int64_t first, int64_t count, float *rows);

} // namespace model_mlir

#endif
