// Matrix products and norms.

#include "Experts.h"
#include "Node.h"

namespace mlir::model::onnx {
namespace {

void gemm(Node &n) {
  auto operand = [&](Value x, Text transposed) {
    return n.flag(transposed) && rankOf(x) > 1 ? n.moveAxis(x, -1, -2) : x;
  };
  Value a = operand(n.input(0, 1), "transA"), b = operand(n.input(1, 2, 2), "transB"),
        bias = n.optional(2);
  const double alpha = n.real("alpha", 1), beta = n.real("beta", 1);
  if (rankOf(a) == 2 && contains(kWeightTypes, dtypeOf(a)))
    return n.output(n.op<AddmmOp>(bias ? bias : n.scalarLike(a, 0), a, b, alpha, bias ? beta : 0));
  if (!isFloat(dtypeOf(a)) && (alpha != std::trunc(alpha) || beta != std::trunc(beta)))
    fail("integers cannot be scaled by a fraction");
  Value result = n.mul(n.matmul(a, b), alpha);
  n.output(bias && beta != 0 ? n.add(result, n.mul(bias, beta)) : result);
}

/// Gaussian elimination, which takes the greatest element of each column as its pivot.
void determinant(Node &n) {
  Value x = n.input(0, 2);
  DimList batch = n.dims(x);
  const Dim size = batch.pop_back_val();
  n.require(equal(batch.pop_back_val(), size), "the matrices must be square");
  const Dim count = n.productOf(batch);
  Value always = n.scalar(DType::Bool, 1), rows = n.unsqueeze(n.indices(size), {0, 2});
  Value zero = n.scalar(DType::F64, 0), one = n.scalar(DType::F64, 1);
  auto eliminate = [&](ValueRange arguments) -> SmallVector<Value> {
    Value step = n.reshape(arguments[0], 1), a = arguments[1];
    Value best = n.op<ArgMaxOp>(
        n.where(n.op<LessOp>(rows, step), n.op<NegOp>(one), n.op<AbsOp>(n.gather(a, step, 2))),
        /*axis=*/1, /*keep_dims=*/true);
    Value order =
        n.where(n.op<EqualOp>(rows, step), best, n.where(n.op<EqualOp>(rows, best), step, rows));
    a = n.op<GatherElementsOp>(a, n.expand(order, {count, size, size}), /*axis=*/1);
    Value row = n.gather(a, step, 1), pivot = n.gather(row, step, 2);
    Value factors = n.div(n.gather(a, step, 2), n.where(n.op<EqualOp>(pivot, zero), one, pivot));
    return {always, n.where(n.op<LessOp>(step, rows), n.sub(a, n.mul(factors, row)), a),
            n.mul(arguments[2], n.where(n.op<EqualOp>(best, step), pivot, n.op<NegOp>(pivot)))};
  };
  Value product =
      repeat(n, n.tensorOf(size), always,
             {n.view(n.cast(x, DType::F64), {count, size, size}), n.expand(one, {count, 1, 1})},
             eliminate)[1];
  n.output(n.cast(n.view(product, batch), dtypeOf(x)));
}

struct Moments {
  Moments(Node &n, Value x, const IntList &axes)
      : mean(n.reduce<ReduceMeanOp>(x, axes)), centred(n.sub(x, mean)),
        variance(n.reduce<ReduceMeanOp>(n.mul(centred, centred), axes)) {}
  Value mean, centred, variance;
};

void batchNorm(Node &n) {
  Value x = n.input(0, 2), mean = n.input(3), variance = n.input(4);
  n.expect("spatial", 1);
  const double momentum = n.real("momentum", 0.9);
  if (n.flag("training_mode")) {
    IntList axes = iota(1, rankOf(x));
    axes[0] = 0;
    const Moments batch(n, x, axes);
    auto update = [&](Value &statistic, Value current, size_t index) {
      Value running = std::exchange(statistic, n.squeeze(current, axes));
      n.output(n.add(n.mul(running, momentum), n.mul(statistic, 1 - momentum)), index);
    };
    update(mean, batch.mean, 1);
    update(variance, batch.variance, 2);
  }
  n.output(n.op<BatchNormOp>(x, n.input(1), n.input(2), mean, variance, n.real("epsilon", 1e-5)));
}

void layerNorm(Node &n) {
  Value x = n.input(0);
  const int64_t axis = n.axis(x, -1);
  const double epsilon = n.real("epsilon", 1e-5);
  n.expect("stash_type", 1);
  n.output(n.normalize<LayerNormOp>(x, axis, n.input(1), n.optional(2), epsilon));
  if (!n.wants(1) && !n.wants(2))
    return;
  const Moments moments(n, n.cast(x, DType::F32), iota(axis, rankOf(x)));
  n.output(moments.mean, 1);
  n.output(n.op<RsqrtOp>(n.add(moments.variance, epsilon)), 2);
}

void rmsNorm(Node &n) {
  n.expect("stash_type", 1);
  Value scale = n.input(1), x = n.cast(n.input(0), dtypeOf(scale));
  n.output(n.normalize<RmsNormOp>(x, n.axis(x, -1), scale, {}, n.real("epsilon", 1e-5)));
}

void instanceNorm(Node &n) {
  Value x = n.input(0, 3), unit = n.normalize<LayerNormOp>(x, 2, {}, {}, n.real("epsilon", 1e-5));
  n.output(n.add(n.mul(unit, n.perChannel(n.input(1), x)), n.perChannel(n.input(2), x)));
}

/// Before opset 21 the scale and the bias are given for each group, not each channel.
void groupNorm(Node &n) {
  n.expect("stash_type", 1);
  Value x = n.input(0, 2);
  const DimList dims = n.dims(x);
  const Dim groups = n.integer("num_groups");
  Value unit = n.op<LayerNormOp>(
      n.view(x, {dims[0], groups,
                 floorDiv(dims[1], groups) * n.productOf(ArrayRef(dims).drop_front(2))}),
      /*scale=*/Value(), /*bias=*/Value(), n.real("epsilon", 1e-5));
  unit = n.opset < 21 ? unit : n.viewAs(unit, x);
  n.output(n.viewAs(
      n.add(n.mul(unit, n.perChannel(n.input(1), unit)), n.perChannel(n.input(2), unit)), x));
}

void lpNorm(Node &n) {
  Value x = n.input(0);
  const IntList axes = {n.axis(x, -1)};
  if (n.integer("p", 2) != 1)
    n.expect("p", 2);
  Value norm = n.integer("p", 2) == 1 ? n.reduce<ReduceSumOp>(n.op<AbsOp>(x), axes)
                                      : n.op<SqrtOp>(n.reduce<ReduceSumOp>(n.mul(x, x), axes));
  n.output(n.where(n.op<EqualOp>(norm, n.scalarLike(x, 0)), norm, n.div(x, norm)));
}

void meanVarianceNorm(Node &n) {
  const int64_t rank = rankOf(n.input(0));
  const IntList axes = n.axesIn(n.integers("axes", IntList{0, 2, 3}), rank);
  const Moments moments(n, n.input(0), axes.empty() ? iota(0, rank) : axes);
  n.output(n.div(moments.centred, n.add(n.op<SqrtOp>(moments.variance), n.real("epsilon", 1e-9))));
}

/// The mean of the squares of neighbouring channels is a pooling along them.
void localResponseNorm(Node &n) {
  Value x = n.input(0, 3);
  const int64_t size = std::clamp<int64_t>(n.integer("size"), 0, INT32_MAX);
  Pooling pooling{Sliding::plain(1, Layout::ChannelsLast), {size}};
  pooling.sliding.pads = {(size - 1) / 2, size / 2};
  pooling.countPads = true;
  Value mean = n.pool<AvgPoolOp>(n.flattenFrom(n.mul(x, x), 2), pooling);
  Value base = n.add(n.mul(n.viewAs(mean, x), n.real("alpha", 1e-4)), n.real("bias", 1));
  n.output(n.div(x, n.op<PowOp>(base, n.scalarLike(x, n.real("beta", 0.75)))));
}

} // namespace

void addNeuralOps(Handlers &ops) {
  ops["BatchNormalization"] = batchNorm;
  ops["Det"] = determinant;
  ops["Einsum"] = [](Node &n) { n.output(n.einsum(n.text("equation"), n.inputsFrom(0))); };
  ops["Gemm"] = gemm;
  ops["GroupNormalization"] = groupNorm;
  ops["InstanceNormalization"] = instanceNorm;
  ops["LRN"] = localResponseNorm;
  ops["LayerNormalization"] = layerNorm;
  ops["LpNormalization"] = lpNorm;
  ops["MatMul"] = [](Node &n) {
    Value routed = routedProduct(n, n.input(0), n.input(1));
    n.output(routed ? routed : n.matmul(n.input(0), n.input(1)));
  };
  ops["MeanVarianceNormalization"] = meanVarianceNorm;
  // ONNX Runtime writes the second name into the default domain.
  ops["RMSNormalization"] = ops["SimplifiedLayerNormalization"] = rmsNorm;
}

} // namespace mlir::model::onnx
