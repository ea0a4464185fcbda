// Symbolic sizes as text, for reports and errors.

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"
#include "model-mlir/Dialect/Expressions.h"

namespace mlir::model {

std::string ShapeAnalysis::describe(Dim dim) {
  dim = algebra.resolve(dim);
  if (dim.isFault() ||
      !algebra.allSymbols(dim, [&](SymbolId id) { return argumentSymbols.contains(id); }))
    return "?";
  std::vector<int64_t> code;
  algebra.emit(dim, code, [](SymbolId id) { return id; });
  return printExpressions(code, [&](int64_t id) { return argumentSymbols[id].str(); }).front();
}

std::string ShapeAnalysis::describe(Value value) {
  if (!isModelType(value.getType()))
    return "";
  const auto sizes = llvm::map_to_vector(shapeOf(value), [&](Dim dim) { return describe(dim); });
  return join({nameOf(dtypeOf(value)), "[", llvm::join(sizes, ", "), "]"});
}

} // namespace mlir::model
