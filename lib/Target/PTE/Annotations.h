// What the passes record on operations, for each other and for the translator.

#ifndef MODEL_MLIR_PTE_ANNOTATIONS_H
#define MODEL_MLIR_PTE_ANNOTATIONS_H

#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model::pte {

/// The greatest sizes of each result, on an operation that has a dynamic one.
constexpr StringLiteral kBoundsAttr = "pte.bounds";
/// Why ExecuTorch cannot run the operation.
constexpr StringLiteral kRefusalAttr = "pte.refusal";
/// On a kernel's call: the operator that it was lowered from.
constexpr StringLiteral kOriginAttr = "pte.origin";

/// The greatest sizes that a value can have, with kDynamic where there is no bound.
Shape boundsOf(Value value);
void setBounds(Operation *op, ArrayRef<Shape> bounds);

/// The first reason given for an operation is the one that stays.
void refuse(Operation *op, const Twine &reason);
inline bool isRefused(Operation *op) { return op->hasAttr(kRefusalAttr); }

} // namespace mlir::model::pte

#endif
