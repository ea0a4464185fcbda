// Deformable convolution, as sampling and a matrix product.

#ifndef MODEL_MLIR_LIB_IMPORT_DEFORMCONV_H
#define MODEL_MLIR_LIB_IMPORT_DEFORMCONV_H

#include "ImportBuilder.h"

namespace mlir::model {

/// With the operands of torchvision and ONNX, for one to three spatial axes. `offsets` is
/// [batch, offsetGroups * taps * axes, result's sizes...], and `mask` the same without `axes`. The
/// mask and the bias may be null. The padding must be explicit.
Value deformConv(ImportBuilder &b, Value input, Value weight, Value offsets, Value mask, Value bias,
                 const Sliding &sliding, int64_t groups, int64_t offsetGroups);

} // namespace mlir::model

#endif
