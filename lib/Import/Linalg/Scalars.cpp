// The operations of a Linalg body.

#include "LoopNest.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::model::raising {
namespace {

using Predicate = arith::CmpFPredicate;

/// max(x, c) and min(x, c) are clamps, which a layer can absorb.
Value bounded(GraphBuilder &b, Value x, Value bound, bool isLower) {
  if (isConstant(x))
    std::swap(x, bound);
  const std::optional<double> number = rankOf(bound) == 0 ? constantScalar(bound) : std::nullopt;
  if (!number || double(float(*number)) != *number)
    return isLower ? b.op<MaxOp>(x, bound) : b.op<MinOp>(x, bound);
  double low = isLower ? *number : -INFINITY, high = isLower ? INFINITY : *number;
  if (auto inner = x.getDefiningOp<ClampOp>();
      inner && std::max<double>(low, inner.getMin()) <= std::min<double>(high, inner.getMax()))
    return b.clamp(inner.getInput(), std::max<double>(low, inner.getMin()),
                   std::min<double>(high, inner.getMax()));
  return b.clamp(x, low, high);
}

Value compare(GraphBuilder &b, Predicate predicate, Value x, Value y) {
  switch (predicate) {
  case Predicate::OEQ: return b.op<EqualOp>(x, y);
  case Predicate::OLT: return b.op<LessOp>(x, y);
  case Predicate::OGT: return b.op<LessOp>(y, x);
  case Predicate::OLE: return b.op<LessEqualOp>(x, y);
  case Predicate::OGE: return b.op<LessEqualOp>(y, x);
  case Predicate::UNE: return b.op<NotOp>(b.op<EqualOp>(x, y));
  case Predicate::UGE: return b.op<NotOp>(b.op<LessOp>(x, y));
  case Predicate::ULE: return b.op<NotOp>(b.op<LessOp>(y, x));
  case Predicate::UGT: return b.op<NotOp>(b.op<LessEqualOp>(x, y));
  case Predicate::ULT: return b.op<NotOp>(b.op<LessEqualOp>(y, x));
  default: return {};
  }
}

/// torch-mlir writes ReLU and clamps as selects. One that keeps a NaN is a clamp.
Value select(GraphBuilder &b, Value condition, Value yes, Value no) {
  if (auto negation = condition.getDefiningOp<NotOp>())
    return select(b, negation.getInput(), no, yes);
  Operation *test = condition.getDefiningOp();
  if (isa_and_nonnull<LessOp, LessEqualOp>(test) && isFloat(dtypeOf(yes)) && rankOf(yes) == 0)
    if (const std::optional<double> bound = constantScalar(yes))
      for (const unsigned side : {0, 1})
        if (test->getOperand(side) == no && constantScalar(test->getOperand(1 - side)) == bound)
          return bounded(b, no, yes, /*isLower=*/side == 0);
  return b.where(condition, yes, no);
}

} // namespace

Value raiseScalar(GraphBuilder &b, Operation *op, ArrayRef<Value> in) {
  if (op->getNumResults() != 1 || !toDType(op->getResult(0).getType()))
    return {};
  auto one = [&]<typename Op>(Op) { return [&](Operation *) { return b.op<Op>(in[0]); }; };
  auto two = [&]<typename Op>(Op) { return [&](Operation *) { return b.op<Op>(in[0], in[1]); }; };
  auto converted = [&](Operation *) { return b.cast(in[0], dtypeOf(op->getResult(0))); };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<arith::AddFOp>(two(AddOp()))
      .Case<arith::SubFOp>(two(SubOp()))
      .Case<arith::MulFOp>(two(MulOp()))
      .Case<arith::DivFOp>(two(DivOp()))
      .Case<arith::RemFOp>(two(RemOp()))
      .Case<arith::AndIOp>(two(AndOp()))
      .Case<arith::OrIOp>(two(OrOp()))
      .Case<arith::XOrIOp>(two(XorOp()))
      .Case<math::PowFOp>(two(PowOp()))
      .Case<arith::NegFOp>(one(NegOp()))
      .Case<math::AbsFOp>(one(AbsOp()))
      .Case<math::AtanOp>(one(AtanOp()))
      .Case<math::CeilOp>(one(CeilOp()))
      .Case<math::CosOp>(one(CosOp()))
      .Case<math::ErfOp>(one(ErfOp()))
      .Case<math::ExpOp>(one(ExpOp()))
      .Case<math::ExpM1Op>(one(Expm1Op()))
      .Case<math::FloorOp>(one(FloorOp()))
      .Case<math::LogOp>(one(LogOp()))
      .Case<math::Log1pOp>(one(Log1pOp()))
      .Case<math::RoundEvenOp>(one(RoundOp()))
      .Case<math::RsqrtOp>(one(RsqrtOp()))
      .Case<math::SinOp>(one(SinOp()))
      .Case<math::SqrtOp>(one(SqrtOp()))
      .Case<math::TanOp>(one(TanOp()))
      .Case<math::TanhOp>(one(TanhOp()))
      .Case<arith::ExtFOp>(converted)
      .Case([&](arith::TruncFOp cast) { return cast.getRoundingmode() ? Value() : converted(op); })
      // Our integers are signed, and our booleans are not.
      .Case<arith::SIToFPOp, arith::UIToFPOp>([&](Operation *) {
        return (dtypeOf(in[0]) == DType::Bool) == isa<arith::UIToFPOp>(op) ? converted(op)
                                                                           : Value();
      })
      .Case([&](math::FPowIOp) { return b.op<PowOp>(in[0], b.cast(in[1], dtypeOf(in[0]))); })
      .Case([&](arith::MaximumFOp) { return bounded(b, in[0], in[1], /*isLower=*/true); })
      .Case([&](arith::MinimumFOp) { return bounded(b, in[0], in[1], /*isLower=*/false); })
      .Case([&](arith::CmpFOp test) { return compare(b, test.getPredicate(), in[0], in[1]); })
      .Case([&](arith::SelectOp) { return select(b, in[0], in[1], in[2]); })
      .Default([](Operation *) { return Value(); });
}

} // namespace mlir::model::raising
