#include "Node.h"

namespace mlir::model::onnx {
namespace {

/// The axes of one Reduce node, which may be known only at run time.
class Reducer {
public:
  explicit Reducer(Node &n)
      : n(n), keepDims(n.flag("keepdims", true)),
        axes(n.listOperand("axes", 1, n.proto.opType == "ReduceSum" ? 13 : 18)) {
    const int64_t rank = rankOf(n.input(0));
    known = axes ? n.tryInts(axes) : IntList();
    if (const bool noOp = n.flag("noop_with_empty_axes"); known)
      known = known->empty() && !noOp ? iota(0, rank) : n.axesIn(*known, rank);
  }

  Value keeping(StringRef kind, Value x) {
    if (known)
      return n.reduce(kind, x, *known);
    return n.op(
        ("reduce_" + kind).str(),
        {x, n.toShape(n.where(axisMask(n, axes, rankOf(x)), n.ints(1), n.tensorOf(n.dims(x))))});
  }
  /// Drops the reduced axes if the node asks for that.
  Value finish(Value kept) {
    return keepDims ? kept : known ? n.squeeze(kept, *known) : squeezeAt(n, kept, axes);
  }
  Value operator()(StringRef kind, Value x) {
    return known ? n.reduce(kind, x, *known, keepDims) : finish(keeping(kind, x));
  }

private:
  Node &n;
  bool keepDims;
  Value axes;
  std::optional<IntList> known;
};

/// With `onFloats`, integers are reduced as f64.
Handler reduction(bool onFloats, const std::function<Value(Node &, Reducer &, Value)> &build) {
  return [=](Node &n) {
    Reducer reducer(n);
    const DType type = dtypeOf(n.input(0));
    n.output(n.cast(
        build(n, reducer, n.cast(n.input(0), onFloats && !isFloat(type) ? DType::F64 : type)),
        type));
  };
}

Value logSumExp(Node &n, Reducer &reduce, Value x) {
  Value peak = reduce.keeping("max", x);
  peak = n.where(n.op("less", {n.op("abs", peak), n.scalarLike(x, INFINITY)}), peak,
                 n.scalarLike(x, 0));
  return reduce.finish(
      n.add(n.op("log", reduce.keeping("sum", n.op("exp", n.sub(x, peak)))), peak));
}

Handler argReduction(const char *name) {
  return [=](Node &n) {
    n.output(n.op(name, n.input(0),
                  {{"axis", n.axis(n.input(0), 0)},
                   {"keep_dims", n.flag("keepdims", true)},
                   {"last", n.flag("select_last_index")}}));
  };
}

Handler cumulation(const char *kind) {
  return [=](Node &n) {
    n.output(
        n.op("cumulate", {n.input(0), n.toShape(n.input(1))},
             {{"kind", kind}, {"exclusive", n.flag("exclusive")}, {"reverse", n.flag("reverse")}}));
  };
}

/// Before opset 13 the axis splits the input into a matrix.
Handler softmax(const char *name) {
  return [=](Node &n) {
    Value x = n.input(0);
    const int64_t axis = n.axis(x, n.opset < 13 ? 1 : -1);
    const bool flattens = n.opset < 13 && axis + 1 < rankOf(x);
    Value result = n.op(name, flattens ? n.flattenFrom(x, axis) : x, {{"axis", axis}});
    n.output(flattens ? n.viewAs(result, x) : result);
  };
}

Value likelihoodLoss(Node &n, Value scores) {
  Value targets = n.input(1),
        ignored = n.op("equal", {targets, n.ints(n.integer("ignore_index", INT32_MIN),
                                                 dtypeOf(targets), Shape())});
  targets = n.where(ignored, n.scalarLike(targets, 0), targets);
  Value zero = n.scalarLike(scores, 0),
        weights = n.where(ignored, zero,
                          n.optional(2) ? n.gather(n.input(2), targets) : n.scalarLike(scores, 1));
  Value picked =
      n.squeeze(n.op("gather_elements", {scores, n.unsqueeze(targets, {1})}, {{"axis", 1}}), {1});
  Value losses = n.where(ignored, zero, n.op("neg", n.mul(picked, weights)));
  const StringRef mode = n.text("reduction", "mean");
  auto total = [&](Value value) { return n.reduce("sum", value, iota(0, rankOf(value)), false); };
  return mode == "none"  ? losses
         : mode == "sum" ? total(losses)
                         : n.div(total(losses), total(weights));
}

} // namespace

void addReduceOps(Handlers &ops) {
  for (StringRef kind : {"Max", "Mean", "Min", "Prod", "Sum"})
    ops["Reduce" + kind.str()] =
        reduction(false, [=](Node &, Reducer &reduce, Value x) { return reduce(kind.lower(), x); });
  ops["ReduceL1"] = reduction(
      false, [](Node &n, Reducer &reduce, Value x) { return reduce("sum", n.op("abs", x)); });
  ops["ReduceL2"] = reduction(true, [](Node &n, Reducer &reduce, Value x) {
    return n.op("sqrt", reduce("sum", n.mul(x, x)));
  });
  ops["ReduceLogSum"] = reduction(
      true, [](Node &n, Reducer &reduce, Value x) { return n.op("log", reduce("sum", x)); });
  ops["ReduceLogSumExp"] = reduction(true, logSumExp);
  ops["ReduceSumSquare"] = reduction(
      false, [](Node &n, Reducer &reduce, Value x) { return reduce("sum", n.mul(x, x)); });
  ops["ArgMax"] = argReduction("arg_max");
  ops["ArgMin"] = argReduction("arg_min");
  ops["CumProd"] = cumulation("product");
  ops["CumSum"] = cumulation("sum");
  ops["LogCumSumExp"] = [](Node &n) {
    n.output(
        n.op("cumulate", {n.input(0), n.shape(n.axis(n.input(0), 0))}, {{"kind", "log_sum_exp"}}));
  };
  ops["LogSoftmax"] = softmax("log_softmax");
  ops["Softmax"] = softmax("softmax");
  ops["NegativeLogLikelihoodLoss"] = [](Node &n) { n.output(likelihoodLoss(n, n.input(0))); };
  ops["SoftmaxCrossEntropyLoss"] = [](Node &n) {
    Value scores = n.op("log_softmax", n.input(0), {{"axis", 1}});
    n.outputs({likelihoodLoss(n, scores), scores});
  };
}

} // namespace mlir::model::onnx
