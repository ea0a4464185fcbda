// What the report says of a run, worked out from the types. A dynamic size counts as 1.

#ifndef MODEL_MLIR_LIB_PIPELINES_ESTIMATES_H
#define MODEL_MLIR_LIB_PIPELINES_ESTIMATES_H

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

#include "llvm/Support/JSON.h"

namespace mlir::model {

/// Two operations for each term of a sum of products, and otherwise one for each element. Moving
/// elements is none.
double arithmeticOf(Operation *op);
/// A rough measure of its time: the arithmetic, and the elements that it moves.
double costOf(Operation *op);

/// Places a function's activations as the runtime does. Each block is [first step, last step,
/// offset, bytes, source name, type].
llvm::json::Object describeArena(func::FuncOp function, ShapeAnalysis &sizes);

/// JSON takes only UTF-8, and a model's names are any bytes.
inline std::string jsonText(StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

} // namespace mlir::model

#endif // MODEL_MLIR_LIB_PIPELINES_ESTIMATES_H
