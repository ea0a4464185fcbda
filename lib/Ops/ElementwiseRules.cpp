#include "model-mlir/Ops/Chain.h"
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

void chain(ShapeContext &c) {
  if (!c.check(Chain::parse(c.attrs<ChainAttrs>().steps, c.numOperands()).has_value(),
               "there must be 1 to 16 steps, on at most 12 inputs and on earlier steps"))
    return;
  Dims shape = c.shape(0);
  for (size_t i = 1; i < c.numOperands(); ++i) {
    c.check(c.type(i) == c.type(0), kTypesDiffer);
    shape = c.broadcast(shape, c.shape(i));
  }
  if (c.attrs<ChainAttrs>().epilogue)
    c.same(shape, c.shape(0), "the shapes of an epilogue's result and first input");
  c.result(c.type(0), shape);
}

} // namespace model_mlir::rules
