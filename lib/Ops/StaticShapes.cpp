#include "model-mlir/Ops/StaticShapes.h"

namespace model_mlir {

Dim StaticShapes::apply(ExprOp op, Dim a, Dim b, Dim c) {
  if (op == ExprOp::Select && b.is(c))
    return b;
  if (op == ExprOp::Broadcast && (a.isKnown() || b.isKnown()))
    return a.is(1) || (b.isKnown() && !b.is(1)) ? b : a;
  return unknown();
}

Dims StaticShapes::toDims(const Shape &shape) {
  Dims dims;
  for (int64_t size : shape)
    dims.push_back(size == kDynamic ? unknown() : size);
  return dims;
}

Status checkKernelTypes(const OpUse &use) {
  for (size_t i = 0; i < use.operands.size(); ++i)
    if (use.has(i) && !contains(use.op.operand(i).types, use.operands[i].type))
      return makeError("its kernel does not take ", nameOf(use.operands[i].type), " as operand ",
                       i);
  return {};
}

} // namespace model_mlir
