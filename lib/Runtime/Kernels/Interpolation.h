#ifndef MODEL_MLIR_RUNTIME_KERNELS_INTERPOLATION_H
#define MODEL_MLIR_RUNTIME_KERNELS_INTERPOLATION_H

#include "model-mlir/Ops/OpDef.h"
#include "model-mlir/Ops/Scalars.h"

#include <cmath>

namespace model_mlir::kernels {

/// The weight of a sample at this distance, for linear or cubic interpolation.
inline float filter(Interpolation mode, float distance, float a) {
  float x = std::abs(distance);
  if (mode == Interpolation::Linear)
    return std::max(1 - x, 0.0F);
  return x <= 1  ? ((a + 2) * x - (a + 3)) * x * x + 1
         : x < 2 ? ((x - 5) * x + 8) * x * a - 4 * a
                 : 0;
}

/// Floors to an index, keeping wild coordinates small enough to compute with.
inline int64_t toIndex(float position) {
  return std::clamp<int64_t>(convert<int64_t>(std::floor(position)), INT32_MIN, INT64_MAX / 4);
}

} // namespace model_mlir::kernels

#endif
