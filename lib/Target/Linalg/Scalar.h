// Arithmetic on single elements, written as in C++ and built as `arith` and `math` operations.

#ifndef MODEL_MLIR_TARGET_LINALG_SCALAR_H
#define MODEL_MLIR_TARGET_LINALG_SCALAR_H

#include "model-mlir/Dialect/OpInfo.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <variant>

namespace mlir::model::lowering {

/// `arith` takes no unsigned types, so the sign of an integer lives in its DType alone.
Type signless(MLIRContext *context, DType type);

/// A position or a size is an `index`, and counts as an i64.
class Scalar {
public:
  Scalar() = default;
  Scalar(ImplicitLocOpBuilder &builder, Value value, DType type)
      : value(value), type(type), builder(&builder) {}
  /// A number becomes a constant once it meets an operand that gives it a type.
  template <std::integral T> Scalar(T number) : literal(int64_t(number)) {}
  template <std::floating_point T> Scalar(T number) : literal(double(number)) {}

  static Scalar constant(ImplicitLocOpBuilder &builder, DType type, Scalar number);
  /// The least or the greatest value of a type, which for floats is infinite.
  static Scalar limit(ImplicitLocOpBuilder &builder, DType type, bool greatest);

  /// As model.cast.
  Scalar as(DType other) const;
  Scalar asIndex() const;
  /// `number` with this one's type, or as it is if it has a type.
  Scalar like(Scalar number) const;
  bool isSigned() const { return contains(kSignedTypes, type); }

  template <typename Op, typename... Rest> Scalar apply(Rest... rest) const {
    return {*builder, Op::create(*builder, value, like(rest).value...), type};
  }
  /// Chooses the operation by the kind of number.
  template <typename Float, typename Signed, typename Unsigned = Signed>
  static Scalar combine(Scalar a, Scalar b) {
    a = b.like(a);
    return isFloat(a.type) ? a.apply<Float>(b)
           : a.isSigned()  ? a.apply<Signed>(b)
                           : a.apply<Unsigned>(b);
  }
  static Scalar compare(Scalar a, Scalar b, arith::CmpFPredicate ofFloats,
                        arith::CmpIPredicate ofSigned, arith::CmpIPredicate ofUnsigned);

  Value value;
  DType type = DType::I64;
  ImplicitLocOpBuilder *builder = nullptr;

private:
  Scalar constantOf(Type mlirType, Scalar number) const;
  Scalar toInteger(DType other) const;

  std::variant<int64_t, double> literal;
};

using Scalars = SmallVector<Scalar, 4>;

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
/// These two truncate. An integer divisor must not be 0, nor -1 under the least integer.
Scalar operator/(Scalar a, Scalar b);
Scalar operator%(Scalar a, Scalar b);
Scalar operator-(Scalar a);

Scalar operator==(Scalar a, Scalar b);
Scalar operator!=(Scalar a, Scalar b);
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
inline Scalar operator>(Scalar a, Scalar b) { return b < a; }
inline Scalar operator>=(Scalar a, Scalar b) { return b <= a; }

inline Scalar operator&(Scalar a, Scalar b) { return a.apply<arith::AndIOp>(b); }
inline Scalar operator|(Scalar a, Scalar b) { return a.apply<arith::OrIOp>(b); }
inline Scalar operator^(Scalar a, Scalar b) { return a.apply<arith::XOrIOp>(b); }
inline Scalar operator~(Scalar a) { return a ^ -1; }

/// One of `a` and `b` must have a type.
Scalar select(Scalar condition, Scalar a, Scalar b);
/// These keep a NaN.
Scalar min(Scalar a, Scalar b);
Scalar max(Scalar a, Scalar b);
inline Scalar clamp(Scalar x, Scalar low, Scalar high) { return min(max(x, low), high); }
Scalar abs(Scalar x);
inline Scalar isNan(Scalar x) { return x != x; } // NOLINT(misc-redundant-expression)
inline Scalar floor(Scalar x) { return x.apply<math::FloorOp>(); }
inline Scalar ceil(Scalar x) { return x.apply<math::CeilOp>(); }
/// Of integers.
inline Scalar floorDiv(Scalar a, Scalar b) { return a.apply<arith::FloorDivSIOp>(b); }
inline Scalar ceilDiv(Scalar a, Scalar b) { return a.apply<arith::CeilDivSIOp>(b); }
inline Scalar floorMod(Scalar a, Scalar b) { return a - floorDiv(a, b) * b; }

} // namespace mlir::model::lowering

#endif
