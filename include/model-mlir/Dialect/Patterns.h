// The dialect's canonicalization patterns, by subject. --canonicalize applies them all.

#ifndef MODEL_MLIR_DIALECT_PATTERNS_H
#define MODEL_MLIR_DIALECT_PATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::model {

/// Turns addmm, and matmul with a weight, into model.linear, and absorbs permutes and biases.
void populateLinearPatterns(RewritePatternSet &patterns);
/// Forms and merges model.compute_shape.
void populateComputeShapePatterns(RewritePatternSet &patterns);
/// Removes operators that do nothing, merges neighbours, and makes padding explicit.
void populateSimplifyPatterns(RewritePatternSet &patterns);

} // namespace mlir::model

#endif
