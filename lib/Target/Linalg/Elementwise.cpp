// These become linalg.generic. Later versions of MLIR, as in IREE, have dropped linalg.add and its
// like, and spell linalg.elementwise otherwise.

#include "Lowering.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace mlir::model::lowering {
namespace {

Scalar sigmoid(Scalar x) { return 1 / (1 + (-x).apply<math::ExpOp>()); }

/// Of the four ways to divide, as the runtime's kernels have them.
Scalar divide(Operation *op, Scalar a, Scalar b) {
  if (isa<DivOp>(op) && isFloat(a.type))
    return a / b;
  Scalar quotient, remainder;
  if (isFloat(a.type)) {
    remainder = a % b;
    quotient = select(b == 0, a / b, ((a - remainder) / b).apply<math::RoundEvenOp>());
  } else {
    // The least integer negates to itself, where the processor would trap.
    const Scalar negates = a.isSigned() ? b == -1 : b == 0, divisor = select(negates, 1, b);
    remainder = a % divisor;
    quotient = select(negates, -a, a / divisor);
  }
  if (isa<DivOp, RemOp>(op))
    return isa<DivOp>(op) ? quotient : remainder;
  const Scalar isOpposite = (remainder != 0) & ((remainder < 0) ^ (b < 0));
  if (isa<FloorDivOp>(op))
    return quotient - isOpposite.as(a.type);
  const Scalar result = select(isOpposite, remainder + b, remainder);
  return isFloat(a.type) ? select(result == 0, select(b < 0, b.like(-0.0), 0.0), result) : result;
}

/// By squaring, since MLIR's own lowering of math.ipowi needs a pass that few hosts run.
Scalar integerPower(Lowering &b, Scalar base, Scalar exponent) {
  const Value zero = b.size(0).value, bits = b.size(8 * int64_t(byteWidth(base.type))).value,
              one = b.size(1).value;
  auto loop = scf::ForOp::create(b, zero, bits, one,
                                 ValueRange{base.like(1).value, base.value, exponent.value});
  b.setInsertionPointToStart(loop.getBody());
  auto carried = [&](unsigned i) { return Scalar(b, loop.getRegionIterArg(i), base.type); };
  const Scalar product = carried(0), square = carried(1), rest = carried(2);
  scf::YieldOp::create(b, ValueRange{select((rest & 1) != 0, product * square, product).value,
                                     (square * square).value, rest.apply<arith::ShRUIOp>(1).value});
  b.setInsertionPointAfter(loop);
  return select((exponent < 0) & (abs(base) != 1), 0, Scalar(b, loop.getResult(0), base.type));
}

/// `arith` gives no value to a shift by the whole width or more.
Scalar shift(Scalar x, Scalar amount, bool left) {
  const int64_t width = 8 * int64_t(byteWidth(x.type));
  const Scalar fits = (amount >= 0) & (amount < width), by = select(fits, amount, width - 1);
  if (!left && x.isSigned())
    return x.apply<arith::ShRSIOp>(by);
  return select(fits, left ? x.apply<arith::ShLIOp>(by) : x.apply<arith::ShRUIOp>(by), 0);
}

Scalar unary(Operation *op, Scalar x) {
  auto is = [&]<typename Op>(Op) { return [=](Operation *) { return x.apply<Op>(); }; };
  return llvm::TypeSwitch<Operation *, Scalar>(op)
      .Case<AcosOp>(is(math::AcosOp()))
      .Case<AcoshOp>(is(math::AcoshOp()))
      .Case<AsinOp>(is(math::AsinOp()))
      .Case<AsinhOp>(is(math::AsinhOp()))
      .Case<AtanOp>(is(math::AtanOp()))
      .Case<AtanhOp>(is(math::AtanhOp()))
      .Case<CeilOp>(is(math::CeilOp()))
      .Case<CosOp>(is(math::CosOp()))
      .Case<CoshOp>(is(math::CoshOp()))
      .Case<ErfOp>(is(math::ErfOp()))
      .Case<ExpOp>(is(math::ExpOp()))
      .Case<Expm1Op>(is(math::ExpM1Op()))
      .Case<FloorOp>(is(math::FloorOp()))
      .Case<LogOp>(is(math::LogOp()))
      .Case<Log1pOp>(is(math::Log1pOp()))
      .Case<RoundOp>(is(math::RoundEvenOp()))
      .Case<RsqrtOp>(is(math::RsqrtOp()))
      .Case<SinOp>(is(math::SinOp()))
      .Case<SinhOp>(is(math::SinhOp()))
      .Case<SqrtOp>(is(math::SqrtOp()))
      .Case<TanOp>(is(math::TanOp()))
      .Case<TanhOp>(is(math::TanhOp()))
      .Case([&](AbsOp) { return abs(x); })
      .Case([&](CastOp cast) { return x.as(dtypeOf(cast.getType())); })
      .Case([&](ClampOp clamp) {
        const Scalar raised = clamp.getMin() == -INFINITY ? x : max(x, clamp.getMin());
        return clamp.getMax() == INFINITY ? raised : min(raised, clamp.getMax());
      })
      .Case([&](EluOp elu) { return select(x < 0, x.apply<math::ExpM1Op>() * elu.getAlpha(), x); })
      .Case([&](GeluOp) { return x / 2 * (1 + (x / std::numbers::sqrt2).apply<math::ErfOp>()); })
      .Case([&](GeluTanhOp) {
        const Scalar inner = (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi);
        return x / 2 * (1 + inner.apply<math::TanhOp>());
      })
      .Case([&](HardSwishOp) { return x * clamp(x / 6 + 0.5, 0, 1); })
      .Case([&](LeakyReluOp leaky) { return select(x < 0, x * leaky.getAlpha(), x); })
      .Case([&](NegOp) { return -x; })
      .Case([&](NotOp) { return ~x; })
      .Case([&](SigmoidOp) { return sigmoid(x); })
      .Case([&](SignOp) { return select(x > 0, 1, select(x < 0, -1, x)); })
      .Default([&](Operation *) { return Scalar(); });
}

Scalar binary(Lowering &b, Operation *op, Scalar x, Scalar y) {
  return llvm::TypeSwitch<Operation *, Scalar>(op)
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case<DivOp, FloorDivOp, ModOp, RemOp>([&](Operation *) { return divide(op, x, y); })
      .Case(
          [&](PowOp) { return isFloat(x.type) ? x.apply<math::PowFOp>(y) : integerPower(b, x, y); })
      .Case([&](MaxOp) { return max(x, y); })
      .Case([&](MinOp) { return min(x, y); })
      .Case([&](AndOp) { return x & y; })
      .Case([&](OrOp) { return x | y; })
      .Case([&](XorOp) { return x ^ y; })
      .Case([&](ShiftLeftOp) { return shift(x, y, /*left=*/true); })
      .Case([&](ShiftRightOp) { return shift(x, y, /*left=*/false); })
      .Case([&](EqualOp) { return x == y; })
      .Case([&](LessOp) { return x < y; })
      .Case([&](LessEqualOp) { return x <= y; })
      .Default([&](Operation *) { return Scalar(); });
}

} // namespace

Array lowerElementwise(Lowering &b, Operation *op, const Dims &dims) {
  if (!hasFlag(op, OpFlags::Elementwise))
    return {};
  const auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value x) { return b.of(x); });
  if (isa<DivOp, FloorDivOp, ModOp, RemOp>(op) && !isFloat(inputs[1].type))
    if (const auto known = constantInts(op->getOperand(1)); !known || llvm::is_contained(*known, 0))
      b.requireAll(
          inputs[1].dims, [&](const Scalars &index) { return b.at(inputs[1], index) != 0; },
          "an integer is divided by zero");
  bool hasFormula = true;
  const Array result = b.map(inputs, dtypeOf(op->getResult(0)), dims, [&](ArrayRef<Scalar> in) {
    const Scalar element = isa<WhereOp>(op) ? select(in[0], in[1], in[2])
                           : in.size() == 1 ? unary(op, in[0])
                                            : binary(b, op, in[0], in[1]);
    hasFormula = bool(element.value);
    return hasFormula ? element : b.number(dtypeOf(op->getResult(0)), 0);
  });
  return hasFormula ? result : Array();
}

} // namespace mlir::model::lowering
