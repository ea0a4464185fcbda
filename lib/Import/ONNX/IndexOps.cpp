// Operators that select, place or search by index.

#include "Node.h"

namespace mlir::model::onnx {
namespace {

/// `write` takes the data, the updates and the reduction.
void scatter(Node &n, function_ref<Value(Value, Value, Reduction)> write) {
  Value x = n.input(0), updates = n.input(2);
  if (n.text("reduction", "none") != "mean")
    return n.output(write(x, updates, n.choice("reduction", Reduction::None)));
  const DType type = dtypeOf(x), wide = isFloat(type)        ? DType::F64
                                        : type == DType::U64 ? type
                                                             : DType::I64;
  auto ones = [&](Value like) { return n.expand(n.scalar(wide, 1), n.dims(like)); };
  auto sum = [&](function_ref<Value(Value)> term) {
    return write(term(n.cast(x, wide)), term(n.cast(updates, wide)), Reduction::Add);
  };
  Value counts = sum(ones);
  if (isFloat(type))
    return n.output(n.cast(n.div(sum([](Value term) { return term; }), counts), type));
  // The high and the low halves are summed apart, so that no sum overflows.
  Value base = n.scalar(wide, 0x1p32);
  Value high = sum([&](Value term) { return n.op<FloorDivOp>(term, base); }),
        low = sum([&](Value term) { return n.op<ModOp>(term, base); });
  low = n.add(low, n.mul(n.op<ModOp>(high, counts), base));
  n.output(n.cast(n.add(n.mul(n.op<FloorDivOp>(high, counts), base), n.div(low, counts)), type));
}

void scatterElements(Node &n) {
  scatter(n, [&](Value x, Value updates, Reduction reduction) {
    return n.op<ScatterElementsOp>(x, n.input(1), updates, n.axis(x, 0), reduction);
  });
}

void scatterNd(Node &n) {
  scatter(n, [&](Value x, Value updates, Reduction reduction) {
    return n.op<ScatterNdOp>(x, n.input(1), updates, reduction);
  });
}

/// column - row, for the last two dimensions.
Value diagonalOffsets(Node &n, Value x) {
  const DimList dims = n.dims(x);
  return n.sub(n.indices(dims.back()), n.unsqueeze(n.indices(dims[dims.size() - 2]), {1}));
}

void trilu(Node &n) {
  Value x = n.input(0, 2), offsets = diagonalOffsets(n, x),
        k = n.optional(1) ? n.input(1) : n.scalar(DType::I64, 0);
  n.output(
      n.where(n.flag("upper", true) ? n.op<LessEqualOp>(k, offsets) : n.op<LessEqualOp>(offsets, k),
              x, n.scalarLike(x, 0)));
}

void eyeLike(Node &n) {
  Value x = n.input(0, 2, 2);
  n.output(n.cast(n.op<EqualOp>(diagonalOffsets(n, x), n.ints(n.integer("k", 0))),
                  n.type("dtype", dtypeOf(x))));
}

/// 0, 1, ... along one axis of a tensor of this rank.
Value positions(Node &n, Dim count, int64_t axis, int64_t rank) {
  return n.unsqueeze(n.indices(count), iota(1, rank - axis));
}

void oneHot(Node &n) {
  Value indices = n.cast(n.input(0), DType::I64), values = n.input(2);
  const int64_t rank = rankOf(indices) + 1, axis = n.axisIn(n.integer("axis", -1), rank);
  Value depth = n.reshape(n.cast(n.input(1), DType::I64), {});
  indices =
      n.where(n.op<LessOp>(indices, n.scalarLike(indices, 0)), n.add(indices, depth), indices);
  Value hot =
      n.op<EqualOp>(n.unsqueeze(indices, {axis}), positions(n, n.elements(depth)[0], axis, rank));
  n.output(n.where(hot, n.slice(values, 0, 1, 2), n.slice(values, 0, 0, 1)));
}

void hardmax(Node &n) {
  Value input = n.input(0);
  const int64_t axis = n.axis(input, n.opset < 13 ? 1 : -1);
  Value x = n.opset < 13 ? n.flattenFrom(input, axis) : input;
  Value hot = n.op<EqualOp>(n.op<ArgMaxOp>(x, axis, /*keep_dims=*/true),
                            positions(n, n.dims(x)[axis], axis, rankOf(x)));
  n.output(n.viewAs(n.cast(hot, dtypeOf(x)), input));
}

void compress(Node &n) {
  Value x = n.input(0), kept = n.squeeze(n.op<NonZeroOp>(n.input(1, 1, 1)), {0});
  n.output(n.has("axis") ? n.gather(x, kept, n.axis(x)) : n.gather(n.flattenFrom(x, 0), kept));
}

void unique(Node &n) {
  Value x = n.has("axis") ? n.input(0) : n.flattenFrom(n.input(0), 0);
  const int64_t axis = n.axis(x, 0);
  Operation *found =
      n.create<UniqueOp>(n.flattenFrom(n.moveAxis(x, axis, 0), 1), n.flag("sorted", true));
  n.outputs({n.gather(x, found->getResult(0), axis), found->getResult(0), found->getResult(1),
             found->getResult(2)});
}

void topK(Node &n) {
  n.ignore({"sorted"});
  Value k = n.opset < 10 ? n.shape(n.integer("k")) : n.toShape(n.input(1));
  n.outputs(n.create<TopKOp>(n.input(0), k, n.axis(n.input(0), -1), !n.flag("largest", true))
                ->getResults());
}

void nonMaxSuppression(Node &n) {
  auto limit = [&](size_t index, DType type, double otherwise) {
    return n.optional(index) ? n.input(index) : n.scalar(type, otherwise);
  };
  n.output(n.op<NonMaxSuppressionOp>(n.input(0), n.input(1), limit(2, DType::I64, 0),
                                     limit(3, DType::F32, 0), limit(4, DType::F32, -INFINITY),
                                     n.flag("center_point_box")));
}

void reverseSequence(Node &n) {
  Value x = n.input(0, 2);
  const int64_t rank = rankOf(x), batch = n.axisIn(n.integer("batch_axis", 1), rank),
                time = n.axisIn(n.integer("time_axis", 0), rank);
  Value steps = positions(n, n.dims(x)[time], time, rank),
        lengths = n.unsqueeze(n.input(1, 1, 1), iota(1, rank - batch));
  Value sources = n.where(n.op<LessOp>(steps, lengths), n.add(n.sub(lengths, steps), -1), steps);
  n.output(n.op<GatherElementsOp>(x, n.expand(sources, n.dims(x)), time));
}

void tensorScatter(Node &n) {
  Value cache = n.input(0, 2), update = n.input(1, rankOf(cache), rankOf(cache));
  const int64_t axis = n.axis(cache, -2), rank = rankOf(cache);
  Value targets = positions(n, n.dims(update)[axis], axis, rank);
  if (n.optional(2))
    targets = n.add(targets, n.unsqueeze(n.input(2, 1, 1), iota(1, rank)));
  if (n.text("mode", "linear") == "circular")
    targets = n.op<ModOp>(targets, n.tensorOf(n.dims(cache)[axis]));
  n.output(n.op<ScatterElementsOp>(cache, n.expand(targets, n.dims(update)), update, axis));
}

} // namespace

void addIndexOps(Handlers &ops) {
  ops["Compress"] = compress;
  ops["EyeLike"] = eyeLike;
  ops["Gather"] = [](Node &n) {
    n.output(n.gather(n.input(0), n.input(1), n.axis(n.input(0), 0)));
  };
  ops["GatherElements"] = [](Node &n) {
    n.output(n.op<GatherElementsOp>(n.input(0), n.input(1), n.axis(n.input(0), 0)));
  };
  ops["GatherND"] = [](Node &n) {
    n.output(n.op<GatherNdOp>(n.input(0), n.input(1), n.integer("batch_dims", 0)));
  };
  ops["Hardmax"] = hardmax;
  ops["NonMaxSuppression"] = nonMaxSuppression;
  ops["NonZero"] = [](Node &n) { n.output(n.op<NonZeroOp>(n.toRank(n.input(0), 1))); };
  ops["OneHot"] = oneHot;
  ops["ReverseSequence"] = reverseSequence;
  ops["Scatter"] = ops["ScatterElements"] = scatterElements;
  ops["ScatterND"] = scatterNd;
  ops["TensorScatter"] = tensorScatter;
  ops["TopK"] = topK;
  ops["Trilu"] = trilu;
  ops["Unique"] = unique;
}

} // namespace mlir::model::onnx
