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

  template <typename Op> Value keeping(Value x) {
    if (known)
      return n.reduce<Op>(x, *known);
    return n.op<Op>(
        x, n.toShape(n.where(axisMask(n, axes, rankOf(x)), n.ints(1), n.tensorOf(n.dims(x)))));
  }
  /// Drops the reduced axes if the node asks for that.
  Value finish(Value kept) {
    return keepDims ? kept : known ? n.squeeze(kept, *known) : squeezeAt(n, kept, axes);
  }
  template <typename Op> Value by(Value x) {
    return known ? n.reduce<Op>(x, *known, keepDims) : finish(keeping<Op>(x));
  }
  Value sum(Value x) { return by<ReduceSumOp>(x); }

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

template <typename Op> Value plainly(Node &, Reducer &reduce, Value x) { return reduce.by<Op>(x); }

Value logSumExp(Node &n, Reducer &reduce, Value x) {
  Value peak = reduce.keeping<ReduceMaxOp>(x);
  peak =
      n.where(n.op<LessOp>(n.op<AbsOp>(peak), n.scalarLike(x, INFINITY)), peak, n.scalarLike(x, 0));
  return reduce.finish(
      n.add(n.op<LogOp>(reduce.keeping<ReduceSumOp>(n.op<ExpOp>(n.sub(x, peak)))), peak));
}

template <typename Op> void argReduction(Node &n) {
  n.output(n.op<Op>(n.input(0), n.axis(n.input(0), 0), n.flag("keepdims", true),
                    n.flag("select_last_index")));
}

Handler cumulation(ScanKind kind) {
  return [=](Node &n) {
    n.output(n.op<CumulateOp>(n.input(0), n.toShape(n.input(1)), kind, n.flag("exclusive"),
                              n.flag("reverse")));
  };
}

/// Before opset 13 the axis splits the input into a matrix.
template <typename Op> void softmax(Node &n) {
  Value x = n.input(0);
  const int64_t axis = n.axis(x, n.opset < 13 ? 1 : -1);
  const bool flattens = n.opset < 13 && axis + 1 < rankOf(x);
  Value result = n.op<Op>(flattens ? n.flattenFrom(x, axis) : x, axis);
  n.output(flattens ? n.viewAs(result, x) : result);
}

Value likelihoodLoss(Node &n, Value scores) {
  Value targets = n.input(1),
        ignored = n.op<EqualOp>(
            targets, n.ints(n.integer("ignore_index", INT32_MIN), dtypeOf(targets), Shape()));
  targets = n.where(ignored, n.scalarLike(targets, 0), targets);
  Value zero = n.scalarLike(scores, 0),
        weights = n.where(ignored, zero,
                          n.optional(2) ? n.gather(n.input(2), targets) : n.scalarLike(scores, 1));
  Value picked =
      n.squeeze(n.op<GatherElementsOp>(scores, n.unsqueeze(targets, {1}), /*axis=*/1), {1});
  Value losses = n.where(ignored, zero, n.op<NegOp>(n.mul(picked, weights)));
  const StringRef mode = n.text("reduction", "mean");
  auto total = [&](Value value) {
    return n.reduce<ReduceSumOp>(value, iota(0, rankOf(value)), false);
  };
  return mode == "none"  ? losses
         : mode == "sum" ? total(losses)
                         : n.div(total(losses), total(weights));
}

} // namespace

void addReduceOps(Handlers &ops) {
  ops["ReduceMax"] = reduction(false, plainly<ReduceMaxOp>);
  ops["ReduceMean"] = reduction(false, plainly<ReduceMeanOp>);
  ops["ReduceMin"] = reduction(false, plainly<ReduceMinOp>);
  ops["ReduceProd"] = reduction(false, plainly<ReduceProdOp>);
  ops["ReduceSum"] = reduction(false, plainly<ReduceSumOp>);
  ops["ReduceL1"] = reduction(
      false, [](Node &n, Reducer &reduce, Value x) { return reduce.sum(n.op<AbsOp>(x)); });
  ops["ReduceL2"] = reduction(true, [](Node &n, Reducer &reduce, Value x) {
    return n.op<SqrtOp>(reduce.sum(n.mul(x, x)));
  });
  ops["ReduceLogSum"] =
      reduction(true, [](Node &n, Reducer &reduce, Value x) { return n.op<LogOp>(reduce.sum(x)); });
  ops["ReduceLogSumExp"] = reduction(true, logSumExp);
  ops["ReduceSumSquare"] =
      reduction(false, [](Node &n, Reducer &reduce, Value x) { return reduce.sum(n.mul(x, x)); });
  ops["ArgMax"] = argReduction<ArgMaxOp>;
  ops["ArgMin"] = argReduction<ArgMinOp>;
  ops["CumProd"] = cumulation(ScanKind::Product);
  ops["CumSum"] = cumulation(ScanKind::Sum);
  ops["LogCumSumExp"] = [](Node &n) {
    n.output(n.op<CumulateOp>(n.input(0), n.shape(n.axis(n.input(0), 0)), ScanKind::LogSumExp));
  };
  ops["LogSoftmax"] = softmax<LogSoftmaxOp>;
  ops["Softmax"] = softmax<SoftmaxOp>;
  ops["NegativeLogLikelihoodLoss"] = [](Node &n) { n.output(likelihoodLoss(n, n.input(0))); };
  ops["SoftmaxCrossEntropyLoss"] = [](Node &n) {
    Value scores = n.op<LogSoftmaxOp>(n.input(0), /*axis=*/1);
    n.outputs({likelihoodLoss(n, scores), scores});
  };
}

} // namespace mlir::model::onnx
