// The dialect's operators say what their bytes stand for. In XNNPACK the tensors do.

#ifndef MODEL_MLIR_LIB_TARGET_PTE_STATICQUANTIZATION_H
#define MODEL_MLIR_LIB_TARGET_PTE_STATICQUANTIZATION_H

#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model::pte {

/// Whether an operator only moves elements, and so serves for bytes too.
bool movesBytes(Operation *op);
/// The type that a tensor of i8 was quantized to, through such operators and through delegates.
std::optional<Uniform> quantizationOf(Value value);
/// Whether a tensor is known to be of i8 of this type.
bool isQuantizedAs(Value value, Type type);

/// Turns activations of ui8 into i8 that stand for the same numbers, wherever nothing else reads
/// them. XNNPACK has no layer for ui8 with our weights.
void makeActivationsSigned(Operation *function);

/// What XNNPACK wants of a layer on bytes: the scale of each row's sums, and the bias in those
/// steps.
struct IntegerBias {
  std::vector<float> scales;
  std::vector<int32_t> steps;
};
/// Nothing if the sums could overflow, or are too coarse for the result.
template <typename Layer> std::optional<IntegerBias> integerBiasOf(Layer op);

} // namespace mlir::model::pte

#endif
