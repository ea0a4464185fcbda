#ifndef MODEL_MLIR_LIB_IMPORT_FOLDED_H
#define MODEL_MLIR_LIB_IMPORT_FOLDED_H

#include "ImportBuilder.h"

namespace mlir::model {

/// The constant that a value comes to, however large, or else the value. Exporters transpose a
/// weight before they dequantize it, and those of trained quantization quantize it in the graph.
Value folded(ImportBuilder &b, Value value);

} // namespace mlir::model

#endif
