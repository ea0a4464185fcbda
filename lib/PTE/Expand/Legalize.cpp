// Brings each operator that XNNPACK does not take into a form that it does take or, failing that,
// into one that a kernel of ATen computes.

#include "Expand/Expander.h"
#include "PassList.h"
#include "XnnpackSupport.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

#include <numbers>
#include <numeric>

namespace mlir::model::pte {
namespace {

Value geluTanh(Expander &b, Value x) {
  const double factor = std::sqrt(2 / std::numbers::pi);
  Value inner = b.mul(x, b.add(b.mul(b.mul(x, x), 0.044715 * factor), factor));
  return b.mul(x, b.add(b.mul(b.op("tanh", inner), 0.5), 0.5));
}

/// Of ExecuTorch's divisions and remainders, only the flooring division is exact on integers.
Value integerDivision(Expander &b, Operation *op) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Value quotient = b.op(isa<RemOp>(op) ? "div" : "floor_div", {dividend, divisor});
  Value whole = b.mul(quotient, divisor);
  if (!isa<DivOp>(op))
    return b.sub(dividend, whole);
  Value isInexact = b.op("not", b.op("equal", {whole, dividend}));
  Value wentDown = b.op("and", {isInexact, b.op("less", {quotient, b.scalarLike(quotient, 0)})});
  return b.add(quotient, b.cast(wentDown, dtypeOf(quotient)));
}

Value logSoftmax(Expander &b, LogSoftmaxOp op) {
  const Attrs along = {{"axes", IntList{int64_t(op.getAxis())}}, {"keep_dims", true}};
  Value shifted = b.sub(op.getInput(), b.op("reduce_max", op.getInput(), along));
  // The greatest element's 1 is left out of the sum, so that small terms keep their digits.
  Value isGreatest = b.cast(b.op("equal", {shifted, b.scalarLike(shifted, 0)}), dtypeOf(shifted));
  Value rest = b.op("reduce_sum", b.sub(b.op("exp", shifted), isGreatest), along);
  Value ties = b.add(b.op("reduce_sum", isGreatest, along), -1.0);
  return b.sub(shifted, b.op("log1p", b.add(rest, ties)));
}

/// The activations are transposed and never the weight, which others may share.
Value linear(Expander &b, LinearOp op) {
  const Dims input = b.dims(op.getInput()), rows = input.slice(0, input.size() - 1);
  Value x = b.view(op.getInput(), {product(rows), input.back()});
  Value y = op.getWeightLayout() == "in_out"
                ? b.op("matmul", {x, op.getWeight()})
                : b.permute(b.op("matmul", {op.getWeight(), b.permute(x, {1, 0})}), {1, 0});
  y = b.view(y, joined({rows, {b.dims(y)[1]}}));
  return b.clamped(op.getBias() ? b.add(y, op.getBias()) : y, op.getMin().convertToDouble(),
                   op.getMax().convertToDouble());
}

/// XNNPACK wants equal ranks of 3 or more. ATen wants matrices, or equally many of them.
Values matmul(Expander &b, MatmulOp op, bool toXnnpack) {
  Value lhs = op.getLhs(), rhs = op.getRhs();
  const Dims result = b.dims(op), batch = result.slice(0, result.size() - 2);
  if (const int64_t rank = std::max<int64_t>(rankOf(op), 3);
      toXnnpack && std::min(rankOf(lhs), rankOf(rhs)) < rank) {
    lhs = b.toRank(lhs, rank);
    return {b.view(b.op("matmul", {lhs, b.toRank(rhs, rank)}), result)};
  }
  // With nothing to sum, ATen leaves the result unwritten. One more term, of zeros, prevents that.
  if (b.analysis.bounds(b.dims(lhs).back()).min == 0 &&
      b.analysis.bounds(b.dims(rhs)[rankOf(rhs) - 2]).min == 0) {
    lhs = b.padded(lhs, {rankOf(lhs) - 1}, {0, 1});
    return {b.op("matmul", {lhs, b.padded(rhs, {rankOf(rhs) - 2}, {0, 1})})};
  }
  if (batch.empty() ||
      (rankOf(lhs) == 3 && rankOf(rhs) == 3 && b.analysis.areEqual(b.dims(lhs)[0], b.dims(rhs)[0])))
    return {};
  const Dim count = product(batch);
  for (Value *operand : {&lhs, &rhs}) {
    const Dims all = b.dims(*operand), matrix = all.slice(all.size() - 2, all.size());
    *operand = b.op("reshape", {b.broadcast(*operand, joined({batch, matrix})),
                                b.sizes(joined({{count}, matrix}))});
  }
  return {b.view(b.op("matmul", {lhs, rhs}), result)};
}

/// XNNPACK's only reduction is an image's mean. Making an image of each row takes a reshape, which
/// ends the region if two sizes are dynamic; a product with a row of ones is slower, but does not.
Value reduceRows(Expander &b, Value x, bool isMean) {
  constexpr int64_t kWidestProduct = 16384;
  const int64_t width = sizesOf(x).back();
  if (llvm::count(sizesOf(x), kDynamic) > 1 && width <= kWidestProduct) {
    const SmallVector<double> row(width, isMean ? 1 / double(width) : 1);
    return b.op("linear", {x, b.constant(DType::F32, {1, width}, row)},
                {{"weight_layout", "out_in"}});
  }
  const Dim rows = floorDiv(product(b.dims(x)), width);
  auto meanOver = [&](Value values, int64_t count, int64_t channels) {
    return b.op("reduce_mean", b.view(values, {rows, 1, count, channels}),
                {{"axes", IntList{1, 2}}, {"keep_dims", true}});
  };
  // A long row is first folded into channels. Those are summed as vectors, and the shorter sums
  // round less, which matters beside the outliers of a language model.
  constexpr int64_t kMostChannels = 32;
  const int64_t channels = width > kMostChannels ? std::gcd(width, kMostChannels) : 1;
  Value means = channels > 1 ? meanOver(meanOver(x, width / channels, channels), channels, 1)
                             : meanOver(x, width, 1);
  return isMean ? means : b.mul(means, double(width));
}

Values reduction(Expander &b, Operation *op, bool toXnnpack) {
  const OpInfo info(op);
  const auto &attrs = info.as<ReduceAttrs>();
  Value x = op->getOperand(0);
  if (op->getNumOperands() > 1)
    return Expander::refuse(op, "its axes are known only at run time");
  if (attrs.axes.empty())
    return {x};
  if (toXnnpack && isa<ReduceMeanOp, ReduceSumOp>(op) && attrs.axes.size() == 1 &&
      attrs.axes[0] == rankOf(x) - 1 && sizesOf(x).back() != kDynamic)
    return {b.view(reduceRows(b, x, isa<ReduceMeanOp>(op)), b.dims(op->getResult(0)))};
  if (!isa<ReduceProdOp>(op) || attrs.axes.size() == 1)
    return {};
  for (int64_t axis : attrs.axes)
    x = b.op("reduce_prod", x, {{"axes", IntList{axis}}, {"keep_dims", true}});
  return {b.view(x, b.dims(op->getResult(0)))};
}

Values lastExtreme(Expander &b, Operation *op) {
  const OpInfo info(op);
  const auto &attrs = info.as<ArgReduceAttrs>();
  if (!attrs.last)
    return {};
  Value x = op->getOperand(0);
  Value fromEnd = b.rebuild(op, b.flip(x, attrs.axis), {{"last", false}})->getResult(0);
  return {b.sub(b.number(b.dims(x)[attrs.axis] - 1), fromEnd)};
}

Values cumulate(Expander &b, CumulateOp op) {
  const Dim given = b.entries(op.getAxis()).front();
  const int64_t rank = rankOf(op), axis = given.value() + (given.value() < 0 ? rank : 0);
  if (op.getKind() != "sum")
    return Expander::refuse(op, "only sums can be accumulated");
  if (!given.isKnown() || axis < 0 || axis >= rank)
    return Expander::refuse(op, "its axis is not a constant one of the input");
  if (!op.getExclusive() && !op.getReverse())
    return {};
  Value x = op.getReverse() ? b.flip(op.getInput(), axis) : op.getInput();
  if (op.getExclusive())
    x = b.cut(b.padded(x, {axis}, {1, 0}), axis, 0, b.dims(x)[axis]);
  x = b.op("cumulate", {x, op.getAxis()});
  return {op.getReverse() ? b.flip(x, axis) : x};
}

/// ExecuTorch's kernel gives equal elements in any order, so their positions go into wider keys.
Values stableTopK(Expander &b, TopKOp op) {
  constexpr StringLiteral kDistinctAttr = "pte.distinct";
  Value x = op.getInput();
  const auto axis = int64_t(op.getAxis());
  if (op.getIndices().use_empty() || op->hasAttr(kDistinctAttr))
    return {};
  if (dtypeOf(x) == DType::F64)
    return Expander::refuse(op, "it would not keep equal elements of f64 in their order");
  const Dim size = b.dims(x)[axis];
  Value places = b.unsqueeze(b.count(0, size), iota(1, rankOf(x) - axis)), key;
  places = op.getSmallest() ? places : b.op("neg", places);
  if (isFloat(dtypeOf(x))) {
    // The 29 bits that f32 leaves free take the position. Infinities and NaN go beyond its range.
    constexpr double kHuge = 1e300, kTiny = 1e-60, kStep = 0x1p-51;
    key = b.cast(x, DType::F64);
    Value inside =
        b.op("max", {b.op("min", {key, b.scalarLike(key, kHuge)}), b.scalarLike(key, -kHuge)});
    key = b.where(b.op("equal", {key, key}), inside, b.scalarLike(key, 2 * kHuge));
    Value step = b.mul(b.add(b.op("abs", key), kTiny), kStep);
    key = b.add(key, b.mul(step, b.cast(places, DType::F64)));
  } else {
    key = b.cast(x, DType::I64);
    if (dtypeOf(x) == DType::I64) {
      Value most = b.number(floorDiv(INT64_MAX / 2, maxOf(size, 1)));
      Value isBelow = b.op("less", {key, most});
      b.create("assert", b.op("and", {isBelow, b.op("less", {b.op("neg", most), key})}),
               {{"message", "an integer is too large to rank"}});
    }
    key = b.add(b.mul(key, b.number(size)), places);
  }
  Operation *ranked = b.rebuild(op, {key, op.getK()});
  ranked->setAttr(kDistinctAttr, b.builder.getUnitAttr());
  return {b.op("gather_elements", {x, ranked->getResult(1)}, {{"axis", axis}}),
          ranked->getResult(1)};
}

Values longConcat(Expander &b, ConcatOp op) {
  SmallVector<Value> parts = op.getInputs(), groups;
  if (parts.size() <= kMostXnnpackParts)
    return {};
  for (size_t first = 0; first < parts.size(); first += kMostXnnpackParts) {
    ArrayRef<Value> group = ArrayRef(parts).drop_front(first).take_front(kMostXnnpackParts);
    groups.push_back(group.size() == 1 ? group[0] : b.concat(group, int64_t(op.getAxis())));
  }
  return {b.concat(groups, int64_t(op.getAxis()))};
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
  const bool toXnnpack = xnnpack && llvm::all_of(op->getOperands(), fitsXnnpack);
  if (isa<AddOp>(op))
    return splitClamp(b, op);
  if (isa<HardSwishOp>(op))
    return {
        b.mul(op->getOperand(0), b.clamped(b.add(b.mul(op->getOperand(0), 1 / 6.0), 0.5), 0, 1))};
  if (isa<DivOp, ModOp, RemOp>(op) && !isFloat(dtypeOf(op->getOperand(0))))
    return {integerDivision(b, op)};
  if (auto softmax = dyn_cast<LogSoftmaxOp>(op);
      softmax && dtypeOf(softmax.getInput()) != DType::F32)
    return {logSoftmax(b, softmax)};
  if (isa<GeluTanhOp>(op) && toXnnpack)
    return {geluTanh(b, op->getOperand(0))};
  if (auto product = dyn_cast<LinearOp>(op))
    return {linear(b, product)};
  if (auto product = dyn_cast<MatmulOp>(op))
    return matmul(b, product, toXnnpack);
  if (isa<ReduceMaxOp, ReduceMeanOp, ReduceMinOp, ReduceProdOp, ReduceSumOp>(op))
    return reduction(b, op, toXnnpack);
  if (isa<ArgMaxOp, ArgMinOp>(op))
    return lastExtreme(b, op);
  if (auto scan = dyn_cast<CumulateOp>(op))
    return cumulate(b, scan);
  if (auto top = dyn_cast<TopKOp>(op))
    return stableTopK(b, top);
  if (auto concat = dyn_cast<ConcatOp>(op); concat && toXnnpack)
    return longConcat(b, concat);
  if (isa<ConvOp, ConvTransposeOp, MaxPoolOp, AvgPoolOp>(op))
    return legalizeWindow(b, op);
  const Values results = legalizeQuantized(b, op, xnnpack);
  return results.empty() ? legalizeIndexing(b, op) : results;
}

struct Legalize : FunctionwisePass<Legalize> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Legalize)
  static constexpr StringLiteral
      kName = "pte-legalize",
      kSummary = "Rewrites operators into the forms that XNNPACK's delegate or ATen's kernels take";

  explicit Legalize(bool delegates) { xnnpack = delegates; }
  Legalize(const Legalize &other) : FunctionwisePass(other) {}

  void run(func::FuncOp function) {
    Expander::run(function, [&](Expander &b, Operation *op) { return legalize(b, op, xnnpack); });
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
  }

  Option<bool> xnnpack{*this, "xnnpack", llvm::cl::init(true),
                       llvm::cl::desc("Whether --pte-partition-xnnpack follows")};
};

} // namespace

std::unique_ptr<Pass> createLegalize(bool xnnpack) { return std::make_unique<Legalize>(xnnpack); }

} // namespace mlir::model::pte
