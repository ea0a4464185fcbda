// The abstract dimension that shape rules compute with, and the expressions of compute_shape.

#ifndef MODEL_MLIR_OPS_DIM_H
#define MODEL_MLIR_OPS_DIM_H

#include "model-mlir/Ops/Types.h"
#include "model-mlir/Support/Status.h"

namespace model_mlir {

/// The words of an expression's postfix code. Constant and Leaf are followed by an argument.
/// The numbers are stored in programs: append only.
enum class ExprOp : uint8_t {
  Constant,
  Leaf,
  Add,
  Sub,
  Mul,
  FloorDiv,
  CeilDiv,
  TruncDiv,
  Mod, ///< Has the divisor's sign.
  Min,
  Max,
  Broadcast,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Select,
};

class Dim;

/// Gives meaning to the dimensions that are not plain integers.
class DimAlgebra {
public:
  virtual Dim apply(ExprOp op, Dim a, Dim b, Dim c) = 0;

protected:
  ~DimAlgebra() = default;
};

/// A 64-bit integer, a handle into a DimAlgebra, or the fault that arithmetic ran into.
class Dim {
public:
  enum Kind : uint8_t { Known, Symbolic, Overflow, DivisionByZero, Mismatch };

  Dim(int64_t value = 0) : payload(value) {}
  static Dim symbolic(DimAlgebra &algebra, int64_t handle) { return {Symbolic, handle, &algebra}; }
  static Dim fault(Kind kind) { return {kind, 0, nullptr}; }

  bool isKnown() const { return kind == Known; }
  bool isSymbolic() const { return kind == Symbolic; }
  bool isFault() const { return kind > Symbolic; }
  bool is(int64_t value) const { return isKnown() && payload == value; }
  /// True only if the two are certainly equal.
  bool is(const Dim &other) const {
    return kind == other.kind && payload == other.payload && !isFault();
  }
  /// The integer, or a symbolic dimension's handle.
  int64_t value() const { return payload; }
  const char *describeFault() const;

  friend Dim apply(ExprOp op, Dim a, Dim b, Dim c);

private:
  Dim(Kind kind, int64_t payload, DimAlgebra *algebra)
      : payload(payload), algebra(algebra), kind(kind) {}

  int64_t payload;
  DimAlgebra *algebra = nullptr;
  Kind kind = Known;
};

using Dims = PerAxis<Dim>;

Dim apply(ExprOp op, Dim a, Dim b, Dim c = 0);

inline Dim operator+(Dim a, Dim b) { return apply(ExprOp::Add, a, b); }
inline Dim operator-(Dim a, Dim b) { return apply(ExprOp::Sub, a, b); }
inline Dim operator*(Dim a, Dim b) { return apply(ExprOp::Mul, a, b); }
inline Dim floorDiv(Dim a, Dim b) { return apply(ExprOp::FloorDiv, a, b); }
inline Dim ceilDiv(Dim a, Dim b) { return apply(ExprOp::CeilDiv, a, b); }
inline Dim minOf(Dim a, Dim b) { return apply(ExprOp::Min, a, b); }
inline Dim maxOf(Dim a, Dim b) { return apply(ExprOp::Max, a, b); }
inline Dim equal(Dim a, Dim b) { return apply(ExprOp::Equal, a, b); }
inline Dim notEqual(Dim a, Dim b) { return apply(ExprOp::NotEqual, a, b); }
inline Dim less(Dim a, Dim b) { return apply(ExprOp::Less, a, b); }
inline Dim lessEqual(Dim a, Dim b) { return apply(ExprOp::LessEqual, a, b); }
inline Dim select(Dim condition, Dim a, Dim b) { return apply(ExprOp::Select, condition, a, b); }
Dim product(const Dims &dims);

/// The most values that expression code may hold at once, its results included.
constexpr size_t kMaxExprStack = 128;

/// Checks that `code` is well formed over `leaves` leaves, and gives its number of results.
Result<size_t> countResults(Ints code, size_t leaves);

/// Runs code that passed countResults. Its results are the first entries of `stack`.
template <typename LeafFn>
size_t evaluate(Ints code, LeafFn &&leaf, std::array<Dim, kMaxExprStack> &stack) {
  size_t top = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    auto op = ExprOp(code[i]);
    if (op == ExprOp::Constant) {
      stack[top++] = code[++i];
    } else if (op == ExprOp::Leaf) {
      stack[top++] = leaf(size_t(code[++i]));
    } else if (op == ExprOp::Select) {
      top -= 2;
      stack[top - 1] = select(stack[top - 1], stack[top], stack[top + 1]);
    } else {
      --top;
      stack[top - 1] = apply(op, stack[top - 1], stack[top]);
    }
  }
  return top;
}

} // namespace model_mlir

#endif
