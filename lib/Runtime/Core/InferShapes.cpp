#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Ops/ShapeContext.h"
#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir {
namespace {

Dims toDims(const Shape &shape) {
  Dims dims;
  for (int64_t size : shape)
    dims.push_back(size);
  return dims;
}

class TensorShapes final : public ShapeContext {
public:
  explicit TensorShapes(const Call &call) : ShapeContext(*call.attrStorage), call(call) {}

  size_t numOperands() const override { return call.inputs.size(); }
  bool has(size_t operand) const override { return call.has(operand); }
  DType type(size_t operand) const override { return call.input(operand).type; }
  Dims shape(size_t operand) override { return toDims(call.input(operand).shape); }
  Dim element(size_t operand, size_t index) override {
    return loadElement<int64_t>(call.input(operand), int64_t(index));
  }
  std::optional<double> real(size_t operand, size_t index) override {
    return loadElement<double>(call.input(operand), int64_t(index));
  }
  DType declaredType() const override { return call.output().type; }
  Dims declaredShape() override { return toDims(call.output().shape); }
  Dim unknown() override { return 0; }
  bool complete() const { return numResults == call.outputs.size(); }

private:
  void setResult(size_t index, DType type, const Dims &dims) override {
    if (!check(index < call.outputs.size() && call.output(index).type == type &&
                   call.output(index).rank() == dims.size(),
               "a result's type is not as the program states it"))
      return;
    Shape &shape = call.outputs[index]->shape;
    for (size_t i = 0; i < dims.size(); ++i)
      shape[i] = dims[i].value();
    check(byteSize(type, shape.span()).has_value(), "a result is too large");
  }

  const Call &call;
};

} // namespace

Status inferShapes(const OpDef &op, const Call &call) {
  TensorShapes shapes(call);
  Status status = shapes.run(op);
  if (status.ok())
    return shapes.complete() ? Status() : makeError("there are too many results");
  std::string operands;
  for (const Tensor *input : call.inputs)
    if (input)
      operands += join({operands.empty() ? "" : ", ", input->describe()});
  return makeError(status.message(), " (the operands are ", operands, ")");
}

} // namespace model_mlir
