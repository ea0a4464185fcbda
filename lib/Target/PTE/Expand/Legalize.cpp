// Brings each operator that XNNPACK does not take into a form that it does take or, failing that,
// into one that a kernel of ATen computes.

#include "Expand/Rules.h"
#include "Methods.h"
#include "SkipEmptyParts.h"
#include "StaticQuantization.h"
#include "XnnpackSupport.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

#include <numbers>
#include <numeric>

namespace mlir::model {
#define GEN_PASS_DEF_PTELEGALIZE
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

Value geluTanh(Expander &b, Value x) {
  const double factor = std::sqrt(2 / std::numbers::pi);
  Value inner = b.mul(x, b.add(b.mul(b.mul(x, x), 0.044715 * factor), factor));
  return b.mul(x, b.add(b.mul(b.op<TanhOp>(inner), 0.5), 0.5));
}

/// Of ExecuTorch's divisions and remainders, only the flooring division is exact on integers.
Value integerDivision(Expander &b, Operation *op) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Value quotient = isa<RemOp>(op) ? b.div(dividend, divisor) : b.op<FloorDivOp>(dividend, divisor);
  Value whole = b.mul(quotient, divisor);
  if (!isa<DivOp>(op))
    return b.sub(dividend, whole);
  Value isInexact = b.op<NotOp>(b.op<EqualOp>(whole, dividend));
  Value wentDown = b.op<AndOp>(isInexact, b.op<LessOp>(quotient, b.scalarLike(quotient, 0)));
  return b.add(quotient, b.cast(wentDown, dtypeOf(quotient)));
}

Value logSoftmax(Expander &b, LogSoftmaxOp op) {
  const IntList along = {op.getAxis()};
  Value shifted = b.sub(op.getInput(), b.reduce<ReduceMaxOp>(op.getInput(), along));
  // The greatest element's 1 is left out of the sum, so that small terms keep their digits.
  Value isGreatest = b.cast(b.op<EqualOp>(shifted, b.scalarLike(shifted, 0)), dtypeOf(shifted));
  Value rest = b.reduce<ReduceSumOp>(b.sub(b.op<ExpOp>(shifted), isGreatest), along);
  Value ties = b.add(b.reduce<ReduceSumOp>(isGreatest, along), -1.0);
  return b.sub(shifted, b.op<Log1pOp>(b.add(rest, ties)));
}

/// The activations are transposed and never the weight, which others may share.
Value linear(Expander &b, LinearOp op) {
  const Dims input = b.dims(op.getInput()), rows = input.slice(0, input.size() - 1);
  Value x = b.view(op.getInput(), {product(rows), input.back()});
  Value y = op.getWeightLayout() == WeightLayout::InOut
                ? b.op<MatmulOp>(x, op.getWeight())
                : b.permute(b.op<MatmulOp>(op.getWeight(), b.permute(x, {1, 0})), {1, 0});
  y = b.view(y, joined({rows, {b.dims(y)[1]}}));
  return b.clamped(op.getBias() ? b.add(y, op.getBias()) : y, op.getMin(), op.getMax());
}

/// XNNPACK wants equal ranks of 3 or more. ATen wants matrices, or equally many of them.
Values matmul(Expander &b, MatmulOp op, bool toXnnpack) {
  Value lhs = op.getLhs(), rhs = op.getRhs();
  const Dims result = b.dims(op), batch = result.slice(0, result.size() - 2);
  if (const int64_t rank = std::max<int64_t>(rankOf(op), 3);
      toXnnpack && std::min(rankOf(lhs), rankOf(rhs)) < rank) {
    lhs = b.toRank(lhs, rank);
    return {b.view(b.op<MatmulOp>(lhs, b.toRank(rhs, rank)), result)};
  }
  // With nothing to sum, ATen leaves the result unwritten. One more term, of zeros, prevents that.
  if (b.analysis.bounds(b.dims(lhs).back()).min == 0 &&
      b.analysis.bounds(b.dims(rhs)[rankOf(rhs) - 2]).min == 0) {
    lhs = b.padded(lhs, {rankOf(lhs) - 1}, {0, 1});
    return {b.op<MatmulOp>(lhs, b.padded(rhs, {rankOf(rhs) - 2}, {0, 1}))};
  }
  if (batch.empty() ||
      (rankOf(lhs) == 3 && rankOf(rhs) == 3 && b.analysis.areEqual(b.dims(lhs)[0], b.dims(rhs)[0])))
    return {};
  const Dim count = product(batch);
  for (Value *operand : {&lhs, &rhs}) {
    const Dims all = b.dims(*operand), matrix = all.slice(all.size() - 2, all.size());
    *operand = b.op<ReshapeOp>(b.broadcast(*operand, joined({batch, matrix})),
                               b.sizes(joined({{count}, matrix})));
  }
  return {b.view(b.op<MatmulOp>(lhs, rhs), result)};
}

/// XNNPACK's only reduction is an image's mean. Making an image of each row takes a reshape, which
/// ends the region if two sizes are dynamic; a product with a row of ones is slower, but does not.
Value reduceRows(Expander &b, Value x, bool isMean) {
  constexpr int64_t kWidestProduct = 16384;
  const int64_t width = sizesOf(x).back();
  if (llvm::count(sizesOf(x), kDynamic) > 1 && width <= kWidestProduct) {
    const SmallVector<double> row(width, isMean ? 1 / double(width) : 1);
    return b.linear(x, b.constant(DType::F32, {1, width}, row));
  }
  const Dim rows = floorDiv(product(b.dims(x)), width);
  auto meanOver = [&](Value values, int64_t count, int64_t channels) {
    return b.reduce<ReduceMeanOp>(b.view(values, {rows, 1, count, channels}), {1, 2});
  };
  // A long row is first folded into channels. Those are summed as vectors, and the shorter sums
  // round less, which matters beside the outliers of a language model.
  constexpr int64_t kMostChannels = 32;
  const int64_t channels = width > kMostChannels ? std::gcd(width, kMostChannels) : 1;
  Value means = channels > 1 ? meanOver(meanOver(x, width / channels, channels), channels, 1)
                             : meanOver(x, width, 1);
  return isMean ? means : b.mul(means, double(width));
}

Values reduction(Expander &b, ReduceOpInterface op, bool toXnnpack) {
  const ArrayRef<int64_t> axes = op.getAxes();
  Value x = op.getInput();
  if (op.getKept())
    return b.refuse(op, "its axes are known only at run time");
  if (axes.empty())
    return {x};
  if (toXnnpack && isa<ReduceMeanOp, ReduceSumOp>(op) && axes.size() == 1 &&
      axes[0] == rankOf(x) - 1 && sizesOf(x).back() != kDynamic)
    return {b.view(reduceRows(b, x, isa<ReduceMeanOp>(op)), b.dims(op->getResult(0)))};
  if (!isa<ReduceProdOp>(op) || axes.size() == 1)
    return {};
  for (int64_t axis : axes)
    x = b.reduce<ReduceProdOp>(x, {axis});
  return {b.view(x, b.dims(op->getResult(0)))};
}

/// ATen finds only the first of equal elements, so the last is looked for from the end.
template <typename Op> Values lastExtreme(Expander &b, Op op) {
  if (!op.getLast())
    return {};
  Value fromEnd = b.rebuild(op, [&](Op copy) {
    copy.getInputMutable().assign(b.flip(op.getInput(), op.getAxis()));
    copy.setLast(false);
  });
  return {b.sub(b.number(b.dims(op.getInput())[op.getAxis()] - 1), fromEnd)};
}

Values cumulate(Expander &b, CumulateOp op) {
  const Dim given = b.entries(op.getAxis()).front();
  const int64_t rank = rankOf(op), axis = given.value() + (given.value() < 0 ? rank : 0);
  if (op.getKind() != ScanKind::Sum)
    return b.refuse(op, "only sums can be accumulated");
  if (!given.isKnown() || axis < 0 || axis >= rank)
    return b.refuse(op, "its axis is not a constant one of the input");
  if (!op.getExclusive() && !op.getReverse())
    return {};
  Value x = op.getReverse() ? b.flip(op.getInput(), axis) : op.getInput();
  if (op.getExclusive())
    x = b.cut(b.padded(x, {axis}, {1, 0}), axis, 0, b.dims(x)[axis]);
  x = b.op<CumulateOp>(x, op.getAxis());
  return {op.getReverse() ? b.flip(x, axis) : x};
}

/// ExecuTorch's kernel gives equal elements in any order, so their positions go into wider keys.
Values stableTopK(Expander &b, TopKOp op) {
  constexpr StringLiteral kDistinctAttr = "pte.distinct";
  Value x = op.getInput();
  const int64_t axis = op.getAxis();
  if (op.getIndices().use_empty() || op->hasAttr(kDistinctAttr))
    return {};
  if (dtypeOf(x) == DType::F64)
    return b.refuse(op, "it would not keep equal elements of f64 in their order");
  const Dim size = b.dims(x)[axis];
  Value places = b.unsqueeze(b.count(0, size), iota(1, rankOf(x) - axis)), key;
  places = op.getSmallest() ? places : b.op<NegOp>(places);
  if (isFloat(dtypeOf(x))) {
    // The 29 bits that f32 leaves free take the position. Infinities and NaN go beyond its range.
    constexpr double kHuge = 1e300, kTiny = 1e-60, kStep = 0x1p-51;
    key = b.cast(x, DType::F64);
    Value inside =
        b.op<MaxOp>(b.op<MinOp>(key, b.scalarLike(key, kHuge)), b.scalarLike(key, -kHuge));
    key = b.where(b.op<EqualOp>(key, key), inside, b.scalarLike(key, 2 * kHuge));
    Value step = b.mul(b.add(b.op<AbsOp>(key), kTiny), kStep);
    key = b.add(key, b.mul(step, b.cast(places, DType::F64)));
  } else {
    key = b.cast(x, DType::I64);
    if (dtypeOf(x) == DType::I64) {
      Value most = b.number(floorDiv(INT64_MAX / 2, maxOf(size, 1)));
      Value isBelow = b.op<LessOp>(key, most);
      b.create<AssertOp>(b.op<AndOp>(isBelow, b.op<LessOp>(b.op<NegOp>(most), key)),
                         "an integer is too large to rank");
    }
    key = b.add(b.mul(key, b.number(size)), places);
  }
  TopKOp ranked = b.clone(op, [&](TopKOp copy) { copy.getInputMutable().assign(key); });
  ranked->setAttr(kDistinctAttr, b.builder.getUnitAttr());
  return {b.op<GatherElementsOp>(x, ranked.getIndices(), axis), ranked.getIndices()};
}

Values longConcat(Expander &b, ConcatOp op) {
  SmallVector<Value> parts = op.getInputs(), groups;
  if (parts.size() <= kMostXnnpackParts)
    return {};
  for (size_t first = 0; first < parts.size(); first += kMostXnnpackParts) {
    ArrayRef<Value> group = ArrayRef(parts).drop_front(first).take_front(kMostXnnpackParts);
    groups.push_back(group.size() == 1 ? group[0] : b.concat(group, op.getAxis()));
  }
  return {b.concat(groups, op.getAxis())};
}

Values legalize(Expander &b, Operation *op, bool xnnpack) {
  if (xnnpack && !xnnpackRefusal(op))
    return {};
  // Several kernels refuse an empty result, or give it other sizes.
  if (Value result = op->getResult(0); op->getNumResults() == 1 && !isa<ExpandOp>(op) &&
                                       isa<RankedTensorType>(result.getType()) &&
                                       llvm::is_contained(sizesOf(result), 0)) {
    const Dims sizes = b.dims(result);
    if (!b.analysis.dependsOn({sizes.begin(), sizes.end()}, result))
      return {b.broadcast(b.scalarLike(result, 0), sizes)};
  }
  const bool toXnnpack = xnnpack && llvm::all_of(op->getOperands(), [](Value operand) {
                           return fitsXnnpack(operand);
                         });
  if (auto add = dyn_cast<AddOp>(op))
    return splitClamp(b, add);
  if (auto swish = dyn_cast<HardSwishOp>(op))
    return {b.mul(swish.getInput(), b.clamp(b.add(b.mul(swish.getInput(), 1 / 6.0), 0.5), 0, 1))};
  if (isa<DivOp, ModOp, RemOp>(op) && !isFloat(dtypeOf(op->getOperand(0))))
    return {integerDivision(b, op)};
  if (auto softmax = dyn_cast<LogSoftmaxOp>(op);
      softmax && dtypeOf(softmax.getInput()) != DType::F32)
    return {logSoftmax(b, softmax)};
  if (auto gelu = dyn_cast<GeluTanhOp>(op); gelu && toXnnpack)
    return {geluTanh(b, gelu.getInput())};
  if (auto product = dyn_cast<LinearOp>(op))
    return {linear(b, product)};
  if (auto product = dyn_cast<MatmulOp>(op))
    return matmul(b, product, toXnnpack);
  if (auto reduce = dyn_cast<ReduceOpInterface>(op))
    return reduction(b, reduce, toXnnpack);
  if (auto greatest = dyn_cast<ArgMaxOp>(op))
    return lastExtreme(b, greatest);
  if (auto least = dyn_cast<ArgMinOp>(op))
    return lastExtreme(b, least);
  if (auto scan = dyn_cast<CumulateOp>(op))
    return cumulate(b, scan);
  if (auto top = dyn_cast<TopKOp>(op))
    return stableTopK(b, top);
  if (auto concat = dyn_cast<ConcatOp>(op); concat && toXnnpack)
    return longConcat(b, concat);
  if (isa<ConvOp, ConvTransposeOp, MaxPoolOp, AvgPoolOp>(op))
    return legalizeWindow(b, cast<WindowOpInterface>(op));
  const Values results = legalizeQuantized(b, op, xnnpack);
  return results.empty() ? legalizeIndexing(b, op) : results;
}

struct Legalize : impl::PteLegalizeBase<Legalize> {
  using Base::Base;

  void runOnOperation() override {
    for (func::FuncOp function : singleBlockFunctions(getOperation()))
      run(function);
  }

  void run(func::FuncOp function) {
    skipEmptyParts(function);
    if (xnnpack)
      makeActivationsSigned(function);
    expand(function, [&](Expander &b, Operation *op) { return legalize(b, op, xnnpack); });
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
  }
};

} // namespace
} // namespace mlir::model::pte
