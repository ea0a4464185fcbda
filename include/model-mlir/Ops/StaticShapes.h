// Shape rules over static types, in which some sizes are simply unknown.

#ifndef MODEL_MLIR_OPS_STATICSHAPES_H
#define MODEL_MLIR_OPS_STATICSHAPES_H

#include "model-mlir/Ops/ShapeContext.h"
#include "model-mlir/Ops/SupportTable.h"

namespace model_mlir {

/// Runs a rule knowing only the operands' declared types. Subclasses may know elements too.
class StaticShapes : public ShapeContext, private DimAlgebra {
public:
  StaticShapes(const OpUse &use, DType resultType, const Shape &resultShape)
      : ShapeContext(use.attrs), operands(use.operands), resultType(resultType),
        resultShape(resultShape) {}
  virtual ~StaticShapes() = default;

  size_t numOperands() const override { return operands.size(); }
  bool has(size_t operand) const override {
    return operand < operands.size() && operands[operand].present;
  }
  DType type(size_t operand) const override { return operands[operand].type; }
  Dims shape(size_t operand) override { return toDims(operands[operand].shape); }
  Dim element(size_t, size_t) override { return unknown(); }
  std::optional<double> real(size_t, size_t) override { return std::nullopt; }
  DType declaredType() const override { return resultType; }
  Dims declaredShape() override { return toDims(resultShape); }
  Dim unknown() override { return Dim::symbolic(*this, nextUnknown++); }

protected:
  void setResult(size_t, DType, const Dims &) override {}

private:
  Dim apply(ExprOp op, Dim a, Dim b, Dim c) override;
  Dims toDims(const Shape &shape);

  std::span<const OperandInfo> operands;
  DType resultType;
  Shape resultShape;
  int64_t nextUnknown = 0;
};

/// Checks that an operator's kernel takes the element types of these operands.
Status checkKernelTypes(const OpUse &use);

} // namespace model_mlir

#endif
