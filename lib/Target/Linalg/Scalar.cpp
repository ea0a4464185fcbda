#include "Scalar.h"

namespace mlir::model::lowering {

using F = arith::CmpFPredicate;
using I = arith::CmpIPredicate;

Type signless(MLIRContext *context, DType type) {
  const Type element = toElementType(context, type);
  return isFloat(type) ? element : IntegerType::get(context, element.getIntOrFloatBitWidth());
}

Scalar Scalar::constantOf(Type mlirType, Scalar number) const {
  auto make = [&](auto given) -> TypedAttr {
    if (isa<FloatType>(mlirType))
      return FloatAttr::get(mlirType, double(given));
    const unsigned width = mlirType.isIndex() ? 64 : mlirType.getIntOrFloatBitWidth();
    return IntegerAttr::get(mlirType, APInt(64, uint64_t(int64_t(given))).trunc(width));
  };
  return {*builder, arith::ConstantOp::create(*builder, std::visit(make, number.literal)), type};
}

Scalar Scalar::constant(ImplicitLocOpBuilder &builder, DType type, Scalar number) {
  return Scalar(builder, {}, type).constantOf(signless(builder.getContext(), type), number);
}

Scalar Scalar::limit(ImplicitLocOpBuilder &builder, DType type, bool greatest) {
  if (isFloat(type))
    return constant(builder, type, greatest ? INFINITY : -INFINITY);
  if (!contains(kSignedTypes, type))
    return constant(builder, type, greatest ? -1 : 0);
  return constant(builder, type, (greatest ? INT64_MAX : INT64_MIN) >> (64 - 8 * byteWidth(type)));
}

Scalar Scalar::like(Scalar number) const {
  return number.value ? number : constantOf(value.getType(), number);
}

/// `fptosi` has no value outside the integer's range.
Scalar Scalar::toInteger(DType other) const {
  const Type target = signless(builder->getContext(), other);
  const bool takesSign = contains(kSignedTypes, other);
  const double past = std::ldexp(1.0, int(8 * byteWidth(other)) - takesSign);
  const Scalar x = type == DType::F64 ? *this : as(DType::F32);
  const Scalar cut(*builder,
                   takesSign ? Value(arith::FPToSIOp::create(*builder, target, x.value))
                             : arith::FPToUIOp::create(*builder, target, x.value),
                   other);
  const Scalar low = select(x <= (takesSign ? -past : 0.0), limit(*builder, other, false), cut);
  return select(isNan(x), 0, select(x >= past, limit(*builder, other, true), low));
}

Scalar Scalar::as(DType other) const {
  ImplicitLocOpBuilder &b = *builder;
  if (value.getType().isIndex())
    return Scalar(b, arith::IndexCastOp::create(b, b.getI64Type(), value), type).as(other);
  if (type == other)
    return *this;
  if (other == DType::Bool)
    return *this != 0;
  if (isFloat(type) && !isFloat(other))
    return toInteger(other);
  const Type target = signless(b.getContext(), other);
  const unsigned from = value.getType().getIntOrFloatBitWidth(),
                 to = target.getIntOrFloatBitWidth();
  auto by = [&]<typename Op>(Op) { return Scalar(b, Op::create(b, target, value), other); };
  if (isFloat(type))
    return from == to  ? as(DType::F32).as(other)
           : from < to ? by(arith::ExtFOp())
                       : by(arith::TruncFOp());
  if (isFloat(other))
    return isSigned() ? by(arith::SIToFPOp()) : by(arith::UIToFPOp());
  return from == to   ? Scalar(b, value, other)
         : from > to  ? by(arith::TruncIOp())
         : isSigned() ? by(arith::ExtSIOp())
                      : by(arith::ExtUIOp());
}

Scalar Scalar::asIndex() const {
  return value.getType().isIndex()
             ? *this
             : Scalar(*builder,
                      arith::IndexCastOp::create(*builder, builder->getIndexType(),
                                                 as(DType::I64).value),
                      DType::I64);
}

Scalar Scalar::compare(Scalar a, Scalar b, F ofFloats, I ofSigned, I ofUnsigned) {
  a = b.like(a);
  b = a.like(b);
  ImplicitLocOpBuilder &builder = *a.builder;
  return {builder,
          isFloat(a.type) ? Value(arith::CmpFOp::create(builder, ofFloats, a.value, b.value))
                          : arith::CmpIOp::create(builder, a.isSigned() ? ofSigned : ofUnsigned,
                                                  a.value, b.value),
          DType::Bool};
}

Scalar operator+(Scalar a, Scalar b) { return Scalar::combine<arith::AddFOp, arith::AddIOp>(a, b); }
Scalar operator-(Scalar a, Scalar b) { return Scalar::combine<arith::SubFOp, arith::SubIOp>(a, b); }
Scalar operator*(Scalar a, Scalar b) { return Scalar::combine<arith::MulFOp, arith::MulIOp>(a, b); }
Scalar operator/(Scalar a, Scalar b) {
  return Scalar::combine<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(a, b);
}
Scalar operator%(Scalar a, Scalar b) {
  return Scalar::combine<arith::RemFOp, arith::RemSIOp, arith::RemUIOp>(a, b);
}
Scalar operator-(Scalar a) { return isFloat(a.type) ? a.apply<arith::NegFOp>() : 0 - a; }

Scalar operator==(Scalar a, Scalar b) { return Scalar::compare(a, b, F::OEQ, I::eq, I::eq); }
Scalar operator!=(Scalar a, Scalar b) { return Scalar::compare(a, b, F::UNE, I::ne, I::ne); }
Scalar operator<(Scalar a, Scalar b) { return Scalar::compare(a, b, F::OLT, I::slt, I::ult); }
Scalar operator<=(Scalar a, Scalar b) { return Scalar::compare(a, b, F::OLE, I::sle, I::ule); }

Scalar select(Scalar condition, Scalar a, Scalar b) {
  a = b.like(a);
  return {*a.builder,
          arith::SelectOp::create(*a.builder, condition.value, a.value, a.like(b).value), a.type};
}

Scalar min(Scalar a, Scalar b) {
  return Scalar::combine<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(a, b);
}
Scalar max(Scalar a, Scalar b) {
  return Scalar::combine<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(a, b);
}
Scalar abs(Scalar x) {
  return isFloat(x.type) ? x.apply<math::AbsFOp>() : x.isSigned() ? max(x, -x) : x;
}

} // namespace mlir::model::lowering
