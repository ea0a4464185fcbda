// The parts of shape rules that more than one family of operators has.

#ifndef MODEL_MLIR_OPS_RULES_H
#define MODEL_MLIR_OPS_RULES_H

#include "model-mlir/Ops/ShapeContext.h"

namespace model_mlir::rules {

/// Requires an optional operand to have a shape.
void expect(ShapeContext &c, size_t operand, const Dims &shape, const char *what);
void broadcastsTo(ShapeContext &c, const Dims &from, const Dims &to, const char *problem);
/// Checks attention's optional mask against the shape of its scores.
void checkMask(ShapeContext &c, const Dims &scores);

/// These check operands 0 and 1, and give the result's shape.
Dims multiplied(ShapeContext &c);
Dims convolved(ShapeContext &c, const ConvAttrs &attrs);
Dims pooled(ShapeContext &c, const PoolAttrs &attrs);

} // namespace model_mlir::rules

namespace model_mlir {

/// Attention's mask of this rank is two in one: which scores to keep, and what to add.
constexpr size_t kSelectingMaskRank = 5;

/// The attributes that a quantized operator shares with the one on floats.
template <typename Attrs> ConvAttrs asConv(const Attrs &attrs) {
  return {attrs.groups,
          attrs.strides,
          attrs.dilations,
          attrs.pads,
          attrs.padding,
          attrs.layout,
          Activation::None,
          0,
          0,
          false};
}
inline PoolAttrs asPool(const QuantizedPoolAttrs &attrs) {
  return {attrs.kernel,    attrs.ceilMode, attrs.countPads, attrs.strides,
          attrs.dilations, attrs.pads,     attrs.padding,   attrs.layout};
}

} // namespace model_mlir

#endif
