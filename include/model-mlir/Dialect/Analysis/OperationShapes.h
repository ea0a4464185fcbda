// What a shape rule reads from an operation, whichever analysis knows the sizes.

#ifndef MODEL_MLIR_DIALECT_ANALYSIS_OPERATIONSHAPES_H
#define MODEL_MLIR_DIALECT_ANALYSIS_OPERATIONSHAPES_H

#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model {

/// Subclasses give the operands' sizes and elements.
class OperationShapes : public ShapeContext {
public:
  OperationShapes(Operation *op, const OpInfo &info)
      : ShapeContext(info.attrs), op(op), info(info) {}

  size_t numOperands() const override { return info.operands.size(); }
  bool has(size_t operand) const override { return info.use().has(operand); }
  DType type(size_t operand) const override { return info.infos[operand].type; }
  std::optional<double> real(size_t operand, size_t index) override {
    return constantReal(info.operands[operand], index);
  }
  DType declaredType() const override { return dtypeOf(op->getResult(0)); }
  Dims declaredShape() override {
    Dims dims;
    for (int64_t size : sizesOf(op->getResult(0)))
      dims.push_back(size);
    return dims;
  }

  SmallVector<Dims> results;

protected:
  ~OperationShapes() = default;

  Operation *op;
  const OpInfo &info;

private:
  void setResult(size_t, DType, const Dims &dims) override { results.push_back(dims); }
};

} // namespace mlir::model

#endif
