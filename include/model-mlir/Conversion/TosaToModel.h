// The way in for other compilers.

#ifndef MODEL_MLIR_CONVERSION_TOSATOMODEL_H
#define MODEL_MLIR_CONVERSION_TOSATOMODEL_H

#include "mlir/Pass/Pass.h"

namespace mlir::model {

/// Converts TOSA's floating-point operators, and leaves the rest in place.
std::unique_ptr<Pass> createConvertTosaToModel();
void registerConvertTosaToModel();

/// Adds the dialects that the tools read: ours, TOSA, and the common ones that hosts mix in.
void registerInputDialects(DialectRegistry &registry);

} // namespace mlir::model

#endif // MODEL_MLIR_CONVERSION_TOSATOMODEL_H
