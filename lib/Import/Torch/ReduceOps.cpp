// The operators that combine or rank the elements along some axes.

#include "Formulas.h"
#include "Node.h"

namespace mlir::model::torch {
namespace {

/// No axes stand for all of them.
IntList reducedAxes(Node &n, Value x) {
  const IntList axes = n.integers("dim");
  return axes.empty() || !rankOf(x) ? iota(0, rankOf(x)) : n.axesIn(axes, rankOf(x));
}

template <typename Op> Value reduced(Node &n, Value x) {
  return n.reduce<Op>(x, reducedAxes(n, x), n.flag("keepdim"));
}

template <typename Op> Value position(Node &n) {
  const bool keeps = n.flag("keepdim"), hasAxis = n.has("dim") && rankOf(n.self());
  Value x = asNumbers(n, hasAxis ? n.self() : n.reshape(n.self(), -1));
  Value found = n.op<Op>(x, n.axis("dim", x, 0), keeps && hasAxis);
  return keeps ? n.toRank(found, rankOf(n.self())) : found;
}

template <typename Pairwise, typename Reduce, typename Position> void extreme(Node &n) {
  if (n.has("other"))
    return n.output(n.op<Pairwise>(n.operand(0, n.resultType()), n.operand(1, n.resultType())));
  n.output(reduced<Reduce>(n, n.self()));
  if (n.wants(1))
    n.output(position<Position>(n));
}

template <typename Op> void plain(Node &n) {
  n.output(reduced<Op>(n, n.operand(0, n.resultType())));
}
template <typename Op> void test(Node &n) { n.output(reduced<Op>(n, n.operand(0, DType::Bool))); }

Value variance(Node &n) {
  Value x = n.self();
  const IntList axes = reducedAxes(n, x);
  Value centred = n.sub(x, n.reduce<ReduceMeanOp>(x, axes)), squares = n.mul(centred, centred);
  const double correction = n.real("correction", n.flag("unbiased", true));
  if (correction == 0)
    return reduced<ReduceMeanOp>(n, squares);
  Dim count = 1;
  for (int64_t axis : axes)
    count = count * n.dims(x)[axis];
  Value freedom = n.add(n.cast(n.tensorOf(count, true), DType::F64), -correction);
  freedom = n.cast(n.op<MaxOp>(freedom, n.scalarLike(freedom, 0)), dtypeOf(x));
  return n.div(reduced<ReduceSumOp>(n, squares), freedom);
}

void norm(Node &n, double order) {
  Value x = n.operand(0, n.resultType());
  n.output(vectorNorm(n, x, order, reducedAxes(n, x), n.flag("keepdim")));
}

void logSumExp(Node &n) {
  Value x = n.operand(0, n.resultType());
  const IntList axes = reducedAxes(n, x);
  Value top = n.reduce<ReduceMaxOp>(x, axes),
        isFinite = n.op<LessOp>(n.op<AbsOp>(top), n.scalarLike(x, INFINITY));
  top = n.where(isFinite, top, n.scalarLike(x, 0));
  Value result = n.add(n.op<LogOp>(n.reduce<ReduceSumOp>(n.op<ExpOp>(n.sub(x, top)), axes)), top);
  n.output(n.flag("keepdim") ? result : n.squeeze(result, axes));
}

/// Builds along `dim`, also for an input of rank 0.
void along(Node &n, function_ref<Value(Value, int64_t)> build) {
  n.ignore({"half_to_float"});
  Value x = n.operand(0, n.resultType()), result = build(n.toRank(x, 1), n.axis("dim", x));
  n.output(rankOf(x) ? result : n.squeeze(result, {0}));
}

template <typename Op> void softmax(Node &n) {
  along(n, [&](Value x, int64_t axis) { return n.op<Op>(x, axis); });
}

/// Gives zeros for a row that is wholly masked.
Value safeSoftmax(Node &n, Value x, int64_t axis) {
  Value isMasked = n.op<EqualOp>(n.reduce<ReduceMaxOp>(x, {axis}), n.scalarLike(x, -INFINITY));
  Value weights = n.op<SoftmaxOp>(x, axis);
  return n.where(isMasked, n.scalarLike(x, 0), weights);
}

Operation *ranked(Node &n, std::optional<Dim> count, bool smallest) {
  n.ignore({"sorted", "stable"});
  Value x = asNumbers(n, n.atLeastList(0));
  const int64_t axis = n.axisIn(n.integer("dim", -1), rankOf(x));
  return n.create<TopKOp>(x, n.shapeOf(count.value_or(n.dims(x)[axis])), axis, smallest);
}

void outputAll(Node &n, Operation *op) {
  for (Value result : op->getResults())
    n.outputSqueezed(result);
}

} // namespace

void addReduceOps(Handlers &ops) {
  addAten(ops, {"all", "_is_all_true"}, test<ReduceMinOp>);
  addAten(ops, {"any", "_is_any_true"}, test<ReduceMaxOp>);
  addAten(ops, {"amax"}, plain<ReduceMaxOp>);
  addAten(ops, {"amin"}, plain<ReduceMinOp>);
  addAten(ops, {"mean"}, plain<ReduceMeanOp>);
  addAten(ops, {"prod"}, plain<ReduceProdOp>);
  addAten(ops, {"sum"}, plain<ReduceSumOp>);
  addAten(ops, {"max"}, extreme<MaxOp, ReduceMaxOp, ArgMaxOp>);
  addAten(ops, {"min"}, extreme<MinOp, ReduceMinOp, ArgMinOp>);
  addAten(ops, {"argmax"}, [](Node &n) { n.output(position<ArgMaxOp>(n)); });
  addAten(ops, {"argmin"}, [](Node &n) { n.output(position<ArgMinOp>(n)); });
  addAten(ops, {"softmax", "_softmax"}, softmax<SoftmaxOp>);
  addAten(ops, {"log_softmax", "_log_softmax"}, softmax<LogSoftmaxOp>);
  addAten(ops, {"_safe_softmax"}, [](Node &n) {
    along(n, [&](Value x, int64_t axis) { return safeSoftmax(n, x, axis); });
  });
  for (auto [name, kind] :
       {std::pair("cumsum", ScanKind::Sum), std::pair("cumprod", ScanKind::Product),
        std::pair("logcumsumexp", ScanKind::LogSumExp)})
    addAten(ops, {name}, [kind = kind](Node &n) {
      along(n, [&](Value x, int64_t axis) { return n.op<CumulateOp>(x, n.shape(axis), kind); });
    });
  addAten(ops, {"argsort"}, [](Node &n) {
    n.outputSqueezed(ranked(n, std::nullopt, !n.flag("descending"))->getResult(1));
  });
  addAten(ops, {"linalg_vector_norm"}, [](Node &n) { norm(n, n.real("ord", 2)); });
  addAten(ops, {"logsumexp"}, logSumExp);
  addAten(ops, {"norm"}, [](Node &n) { norm(n, n.real("p", 2)); });
  addAten(ops, {"sort"},
          [](Node &n) { outputAll(n, ranked(n, std::nullopt, !n.flag("descending"))); });
  addAten(ops, {"std"}, [](Node &n) { n.output(n.op<SqrtOp>(variance(n))); });
  addAten(ops, {"topk"},
          [](Node &n) { outputAll(n, ranked(n, n.size("k"), !n.flag("largest", true))); });
  addAten(ops, {"var"}, [](Node &n) { n.output(variance(n)); });
  addAten(ops, {"var_mean"}, [](Node &n) {
    n.output(variance(n));
    n.output(reduced<ReduceMeanOp>(n, n.self()));
  });
}

} // namespace mlir::model::torch
