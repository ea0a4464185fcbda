// Mixtures of experts. Each expert becomes a linear layer of its own over the rows that chose it,
// so it is packed and quantized as any other, and costs nothing where it has no rows.

#ifndef MODEL_MLIR_LIB_IMPORT_EXPERTS_H
#define MODEL_MLIR_LIB_IMPORT_EXPERTS_H

#include "ImportBuilder.h"

namespace mlir::model {

/// Multiplies runs of the rows of `x` by the matrices of `weights`, which is [experts, in, out].
/// `ends` has the row at which each run ends. The rows after the last give zeros.
Value groupedProduct(ImportBuilder &b, Value x, Value weights, Value ends);

/// The matrix product of vectors with matrices that were just gathered from a weight, on either
/// side. Gives null, and builds nothing, for any other operands.
Value routedProduct(ImportBuilder &b, Value lhs, Value rhs);

} // namespace mlir::model

#endif
