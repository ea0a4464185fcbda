#include "model-mlir/Ops/Dim.h"

namespace model_mlir {

static Dim divide(ExprOp op, int64_t a, int64_t b) {
  if (b == 0)
    return Dim::fault(Dim::DivisionByZero);
  if (b == -1)
    return op == ExprOp::Mod ? Dim(0) : Dim(0) - a;
  int64_t quotient = a / b, remainder = a % b;
  bool negative = remainder != 0 && (remainder < 0) != (b < 0);
  switch (op) {
  case ExprOp::FloorDiv: return quotient - negative;
  case ExprOp::CeilDiv: return quotient + (remainder != 0 && !negative);
  case ExprOp::Mod: return negative ? remainder + b : remainder;
  default: return quotient;
  }
}

static Dim applyKnown(ExprOp op, int64_t a, int64_t b) {
  int64_t result = 0;
  const Dim overflow = Dim::fault(Dim::Overflow);
  switch (op) {
  case ExprOp::Add: return __builtin_add_overflow(a, b, &result) ? overflow : result;
  case ExprOp::Sub: return __builtin_sub_overflow(a, b, &result) ? overflow : result;
  case ExprOp::Mul: return __builtin_mul_overflow(a, b, &result) ? overflow : result;
  case ExprOp::Min: return std::min(a, b);
  case ExprOp::Max: return std::max(a, b);
  case ExprOp::Broadcast: return a == b || b == 1 ? a : a == 1 ? b : Dim::fault(Dim::Mismatch);
  case ExprOp::Equal: return a == b;
  case ExprOp::NotEqual: return a != b;
  case ExprOp::Less: return a < b;
  case ExprOp::LessEqual: return a <= b;
  default: return divide(op, a, b);
  }
}

Dim apply(ExprOp op, Dim a, Dim b, Dim c) {
  if (op == ExprOp::Select && !a.isSymbolic())
    return a.isFault() ? a : a.value() ? b : c;
  if (a.isKnown() && b.isKnown())
    return applyKnown(op, a.value(), b.value());
  if (DimAlgebra *algebra = a.algebra ? a.algebra : b.algebra)
    return algebra->apply(op, a, b, c);
  return a.isFault() ? a : b;
}

const char *Dim::describeFault() const {
  return kind == Overflow         ? "a size overflows 64 bits"
         : kind == DivisionByZero ? "a size is divided by zero"
                                  : "sizes do not broadcast";
}

Dim product(const Dims &dims) {
  Dim result = 1;
  for (Dim dim : dims)
    result = result * dim;
  return result;
}

Result<size_t> countResults(Ints code, size_t leaves) {
  size_t top = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    auto op = ExprOp(code[i]);
    bool valid = code[i] >= 0 && code[i] <= int64_t(ExprOp::Select);
    if (op <= ExprOp::Leaf) {
      ++i;
      valid &= i < code.size() && (op == ExprOp::Constant || uint64_t(code[i]) < leaves);
      valid &= ++top <= kMaxExprStack;
    } else {
      size_t consumed = op == ExprOp::Select ? 2 : 1;
      valid &= top > consumed;
      top -= consumed;
    }
    if (!valid)
      return makeError("the expression is malformed or too deep");
  }
  return top;
}

} // namespace model_mlir
