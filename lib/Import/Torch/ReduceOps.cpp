// The operators that combine or rank the elements along some axes.

#include "Node.h"

namespace mlir::model::torch {
namespace {

/// No axes stand for all of them.
IntList reducedAxes(Node &n, Value x) {
  const IntList axes = n.integers("dim");
  return axes.empty() || !rankOf(x) ? iota(0, rankOf(x)) : n.axesIn(axes, rankOf(x));
}

Value reduced(Node &n, StringRef kind, Value x) {
  return n.reduce(kind, x, reducedAxes(n, x), n.flag("keepdim"));
}

Value asNumbers(Node &n, Value x) { return dtypeOf(x) == DType::Bool ? n.cast(x, DType::U8) : x; }

Value position(Node &n, StringRef kind) {
  const bool keeps = n.flag("keepdim"), hasAxis = n.has("dim") && rankOf(n.self());
  Value x = asNumbers(n, hasAxis ? n.self() : n.reshape(n.self(), -1));
  Value found = n.op(("arg_" + kind).str(), x,
                     {{"axis", n.axis("dim", x, 0)}, {"keep_dims", keeps && hasAxis}});
  return keeps ? n.toRank(found, rankOf(n.self())) : found;
}

void extreme(Node &n, StringRef kind) {
  if (n.has("other"))
    return n.output(n.op(kind, {n.operand(0, n.resultType()), n.operand(1, n.resultType())}));
  n.output(reduced(n, kind, n.self()));
  if (n.wants(1))
    n.output(position(n, kind));
}

Value variance(Node &n) {
  Value x = n.self();
  const IntList axes = reducedAxes(n, x);
  Value centred = n.sub(x, n.reduce("mean", x, axes)), squares = n.mul(centred, centred);
  const double correction = n.real("correction", n.flag("unbiased", true));
  if (correction == 0)
    return reduced(n, "mean", squares);
  Dim count = 1;
  for (int64_t axis : axes)
    count = count * n.dims(x)[axis];
  Value freedom = n.add(n.cast(n.tensorOf(count, true), DType::F64), -correction);
  freedom = n.cast(n.op("max", {freedom, n.scalarLike(freedom, 0)}), dtypeOf(x));
  return n.div(reduced(n, "sum", squares), freedom);
}

void norm(Node &n, double order) {
  Value x = n.operand(0, n.resultType());
  if (order == 2)
    return n.output(n.op("sqrt", reduced(n, "sum", n.mul(x, x))));
  if (order == 0)
    return n.output(reduced(n, "sum", n.cast(n.cast(x, DType::Bool), dtypeOf(x))));
  x = n.op("abs", x);
  if (std::isinf(order) || order == 1)
    return n.output(reduced(n, order == 1 ? "sum" : order > 0 ? "max" : "min", x));
  Value sum = reduced(n, "sum", n.op("pow", {x, n.scalarLike(x, order)}));
  n.output(n.op("pow", {sum, n.scalarLike(x, 1 / order)}));
}

void logSumExp(Node &n) {
  Value x = n.operand(0, n.resultType());
  const IntList axes = reducedAxes(n, x);
  Value top = n.reduce("max", x, axes),
        isFinite = n.op("less", {n.op("abs", top), n.scalarLike(x, INFINITY)});
  top = n.where(isFinite, top, n.scalarLike(x, 0));
  Value result = n.add(n.op("log", n.reduce("sum", n.op("exp", n.sub(x, top)), axes)), top);
  n.output(n.flag("keepdim") ? result : n.squeeze(result, axes));
}

/// Builds along `dim`, also for an input of rank 0.
void along(Node &n, function_ref<Value(Value, int64_t)> build) {
  n.ignore({"half_to_float"});
  Value x = n.operand(0, n.resultType()), result = build(n.toRank(x, 1), n.axis("dim", x));
  n.output(rankOf(x) ? result : n.squeeze(result, {0}));
}

/// Gives zeros for a row that is wholly masked.
Value safeSoftmax(Node &n, Value x, int64_t axis) {
  Value isMasked = n.op("equal", {n.reduce("max", x, {axis}), n.scalarLike(x, -INFINITY)});
  Value weights = n.op("softmax", x, {{"axis", axis}});
  return n.where(isMasked, n.scalarLike(x, 0), weights);
}

Operation *ranked(Node &n, std::optional<Dim> count, bool smallest) {
  n.ignore({"sorted", "stable"});
  Value x = asNumbers(n, n.self());
  const int64_t axis = n.axisIn(n.integer("dim", -1), rankOf(x));
  return n.create("top_k", {x, n.shapeOf(count.value_or(n.dims(x)[axis]))},
                  {{"axis", axis}, {"smallest", smallest}});
}

void outputAll(Node &n, Operation *op) {
  for (Value result : op->getResults())
    n.output(result);
}

} // namespace

void addReduceOps(Handlers &ops) {
  const std::pair<const char *, const char *> plain[] = {
      {"all", "min"},   {"amax", "max"},  {"amin", "min"}, {"any", "max"},
      {"mean", "mean"}, {"prod", "prod"}, {"sum", "sum"}};
  for (auto [name, kind] : plain)
    addAten(ops, {name},
            [kind = kind, isTest = Text(name) == "all" || Text(name) == "any"](Node &n) {
              n.output(reduced(n, kind, n.operand(0, isTest ? DType::Bool : n.resultType())));
            });
  for (const char *kind : {"max", "min"}) {
    addAten(ops, {kind}, [kind](Node &n) { extreme(n, kind); });
    addAten(ops, {join({"arg", kind})}, [kind](Node &n) { n.output(position(n, kind)); });
  }
  for (const char *op : {"softmax", "log_softmax"})
    addAten(ops, {op, join({"_", op})}, [op](Node &n) {
      along(n, [&](Value x, int64_t axis) { return n.op(op, x, {{"axis", axis}}); });
    });
  addAten(ops, {"_safe_softmax"}, [](Node &n) {
    along(n, [&](Value x, int64_t axis) { return safeSoftmax(n, x, axis); });
  });
  for (auto [name, kind] : {std::pair("cumsum", "sum"), std::pair("cumprod", "product"),
                            std::pair("logcumsumexp", "log_sum_exp")})
    addAten(ops, {name}, [kind = kind](Node &n) {
      along(n, [&](Value x, int64_t axis) {
        return n.op("cumulate", {x, n.shape(axis)}, {{"kind", kind}});
      });
    });
  addAten(ops, {"argsort"},
          [](Node &n) { n.output(ranked(n, std::nullopt, !n.flag("descending"))->getResult(1)); });
  addAten(ops, {"linalg_vector_norm"}, [](Node &n) { norm(n, n.real("ord", 2)); });
  addAten(ops, {"logsumexp"}, logSumExp);
  addAten(ops, {"norm"}, [](Node &n) { norm(n, n.real("p", 2)); });
  addAten(ops, {"sort"},
          [](Node &n) { outputAll(n, ranked(n, std::nullopt, !n.flag("descending"))); });
  addAten(ops, {"std"}, [](Node &n) { n.output(n.op("sqrt", variance(n))); });
  addAten(ops, {"topk"},
          [](Node &n) { outputAll(n, ranked(n, n.size("k"), !n.flag("largest", true))); });
  addAten(ops, {"var"}, [](Node &n) { n.output(variance(n)); });
  addAten(ops, {"var_mean"}, [](Node &n) {
    n.output(variance(n));
    n.output(reduced(n, "mean", n.self()));
  });
}

} // namespace mlir::model::torch
