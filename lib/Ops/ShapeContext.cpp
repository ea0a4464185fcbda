#include "model-mlir/Ops/ShapeContext.h"

namespace model_mlir {

Status ShapeContext::run(const OpDef &op) {
  bool variadic = !op.operands.empty() && op.operands.back().arity == Arity::Variadic;
  check(variadic || numOperands() <= op.operands.size(), "there are too many operands");
  for (size_t i = 0; i < std::max(op.operands.size() - variadic, numOperands()) && !failed(); ++i)
    check(has(i) || op.operand(i).arity == Arity::Optional, "an operand is missing");
  if (!failed())
    op.shapeRule(*this);
  return std::move(error);
}

void ShapeContext::fail(Status status) {
  if (!failed())
    error = std::move(status);
}

void ShapeContext::result(DType type, const Dims &shape) {
  for (Dim dim : shape) {
    check(!dim.isFault(), dim.describeFault());
    check(!dim.isKnown() || dim.value() >= 0, "a size would be negative");
  }
  if (!failed())
    setResult(numResults++, type, shape);
}

bool ShapeContext::check(bool condition, const char *problem) {
  if (!condition)
    fail(makeError(problem));
  return !failed();
}

bool ShapeContext::mayHold(Dim condition, const char *problem) {
  return check(!condition.isFault(), condition.describeFault()) && check(!condition.is(0), problem);
}

bool ShapeContext::require(Dim condition, const char *problem) {
  if (mayHold(condition, problem) && condition.isSymbolic())
    leaveOpen(ExprOp::NotEqual, condition, 0, problem);
  return !failed();
}

Dim ShapeContext::same(Dim a, Dim b, const char *what) {
  if (a.isKnown() && b.isKnown() && !a.is(b))
    fail(makeError(what, " differ: ", a.value(), " and ", b.value()));
  else if (!a.is(b) && mayHold(equal(a, b), "sizes that must be equal cannot be"))
    leaveOpen(ExprOp::Equal, a, b, what);
  return b.isKnown() ? b : a;
}

void ShapeContext::same(const Dims &a, const Dims &b, const char *what) {
  if (a.size() != b.size())
    return fail(makeError(what, " differ in rank: ", a.size(), " and ", b.size()));
  for (size_t i = 0; i < a.size(); ++i)
    same(a[i], b[i], what);
}

Dims ShapeContext::broadcast(const Dims &a, const Dims &b) {
  if (a.size() < b.size())
    return broadcast(b, a);
  Dims result = a;
  for (size_t i = 0; i < b.size(); ++i) {
    Dim &dim = result[a.size() - b.size() + i];
    Dim joined = apply(ExprOp::Broadcast, dim, b[i]);
    if (joined.isFault())
      fail(makeError("sizes ", dim.value(), " and ", b[i].value(), " do not broadcast"));
    else if ((dim.isSymbolic() || b[i].isSymbolic()) && !dim.is(b[i]) && !dim.is(1) && !b[i].is(1))
      leaveOpen(ExprOp::Broadcast, dim, b[i], "sizes do not broadcast");
    dim = joined;
  }
  return result;
}

bool ShapeContext::hasRank(size_t operand, size_t least, size_t most) {
  size_t rank = shape(operand).size();
  if (rank < least || rank > most)
    fail(makeError("operand ", operand, " has rank ", rank, ", but needs ",
                   least == most  ? ""
                   : rank < least ? "at least "
                                  : "at most ",
                   rank < least ? least : most));
  return !failed();
}

bool ShapeContext::isAxis(int64_t axis, size_t rank) {
  if (uint64_t(axis) >= rank)
    fail(makeError("axis ", axis, " is out of range for rank ", rank));
  return !failed();
}

unsigned ShapeContext::axisSet(Ints axes, size_t rank) {
  unsigned set = 0;
  for (int64_t axis : axes)
    if (isAxis(axis, rank) && check(!(set >> axis & 1), "an axis is repeated"))
      set |= 1U << axis;
  return set;
}

size_t ShapeContext::length(size_t operand) {
  Dims dims = shape(operand);
  return check(dims.size() == 1 && dims[0].isKnown(), "a list of sizes needs a static length")
             ? size_t(dims[0].value())
             : 0;
}

bool ShapeContext::hasLength(size_t operand, size_t expected) {
  if (size_t actual = length(operand); actual != expected)
    fail(makeError("operand ", operand, " has ", actual, " entries, but needs ", expected));
  return !failed();
}

} // namespace model_mlir
