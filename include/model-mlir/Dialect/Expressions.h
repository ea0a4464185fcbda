// The text of compute_shape's expressions.

#ifndef MODEL_MLIR_DIALECT_EXPRESSIONS_H
#define MODEL_MLIR_DIALECT_EXPRESSIONS_H

#include "model-mlir/Ops/Dim.h"

#include "mlir/IR/OpImplementation.h"

namespace mlir::model {

/// Appends the postfix code of one expression over the leaves d0, d1 and so on.
ParseResult parseExpression(AsmParser &parser, SmallVectorImpl<int64_t> &code);

std::string numberedLeaf(int64_t leaf);
/// The text of each expression in well-formed code.
SmallVector<std::string> printExpressions(ArrayRef<int64_t> code,
                                          function_ref<std::string(int64_t)> leafName);

} // namespace mlir::model

#endif
