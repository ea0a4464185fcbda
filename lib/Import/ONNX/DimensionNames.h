// ONNX Runtime ignores the names of dimensions, so models give one name to unrelated axes.

#ifndef MODEL_MLIR_LIB_IMPORT_ONNX_DIMENSIONNAMES_H
#define MODEL_MLIR_LIB_IMPORT_ONNX_DIMENSIONNAMES_H

#include "model-mlir/Dialect/ModelDialect.h"

#include <map>

namespace mlir::model::onnx {

/// Which axes of one name get symbols of their own, as in "size#2".
enum class Separation : uint8_t { All, WithinEachInput };
using Separations = std::map<std::string, Separation, std::less<>>;

/// Whether a name says no more than that a size is dynamic.
bool isPlaceholder(StringRef name);
void separate(func::FuncOp function, const Separations &names);
/// The names whose axes no operator of the function holds against each other.
Separations findUnrelated(func::FuncOp function);

} // namespace mlir::model::onnx

#endif
