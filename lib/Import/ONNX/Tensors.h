// ONNX's element types, and the constants of a model.

#ifndef MODEL_MLIR_IMPORT_ONNX_TENSORS_H
#define MODEL_MLIR_IMPORT_ONNX_TENSORS_H

#include "Proto.h"
#include "model-mlir/Dialect/Constants.h"

#include <filesystem>

namespace mlir::model::onnx {

/// Throws for a type that the dialect lacks.
DType dtypeFor(int64_t dataType);

constexpr int64_t kUint4 = 21, kInt4 = 22;
/// A constant of such a type is read as bytes.
inline bool isNibbleType(int64_t dataType) { return dataType == kUint4 || dataType == kInt4; }

class TensorReader {
public:
  /// External data must lie in the folder of the file `model`, or below it.
  TensorReader(MLIRContext *context, std::filesystem::path model)
      : context(context), model(std::move(model)) {}

  /// Maps a file for as long as the context lives.
  Bytes map(const std::string &path);
  ElementsAttr read(const TensorProto &tensor);

private:
  Bytes externalData(const TensorProto &tensor, size_t size);

  MLIRContext *context;
  std::filesystem::path model;
  std::map<Text, Bytes> files;
};

} // namespace mlir::model::onnx

#endif
