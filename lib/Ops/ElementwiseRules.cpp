#include "model-mlir/Ops/ShapeContext.h"

namespace model_mlir::rules {

static constexpr const char *kTypesDiffer = "the operands' element types differ";

void unary(ShapeContext &c) { c.result(c.type(0), c.shape(0)); }

void cast(ShapeContext &c) { c.result(c.declaredType(), c.shape(0)); }

void binary(ShapeContext &c) {
  c.check(c.type(0) == c.type(1), kTypesDiffer);
  c.result(c.type(0), c.broadcast(c.shape(0), c.shape(1)));
}

void compare(ShapeContext &c) {
  c.check(c.type(0) == c.type(1), kTypesDiffer);
  c.result(DType::Bool, c.broadcast(c.shape(0), c.shape(1)));
}

void where(ShapeContext &c) {
  c.check(c.type(1) == c.type(2), kTypesDiffer);
  c.result(c.type(1), c.broadcast(c.shape(0), c.broadcast(c.shape(1), c.shape(2))));
}

} // namespace model_mlir::rules
