// Constants, shapes, and the operators that rearrange elements.

#include "GraphImporter.h"

namespace mlir::model::onnx {

static Value wrapped(Node &n, Value axes, int64_t rank) {
  return n.op<ModOp>(n.cast(axes, DType::I64), n.ints(std::max<int64_t>(rank, 1)));
}

Value axisMask(Node &n, Value axes, int64_t rank) {
  return n.reduce<ReduceMaxOp>(
      n.op<EqualOp>(n.unsqueeze(n.ints(iota(0, rank)), {1}), wrapped(n, axes, rank)), {1}, false);
}

/// The axes that are not among `axes`.
static Value otherAxes(Node &n, Value axes, int64_t rank) {
  return n.reshape(n.op<NonZeroOp>(n.op<NotOp>(axisMask(n, axes, rank))),
                   rank - n.staticSize(axes, 0));
}

Value squeezeAt(Node &n, Value value, Value axes) {
  return n.op<ReshapeOp>(
      value, n.toShape(n.gather(n.tensorOf(n.dims(value)), otherAxes(n, axes, rankOf(value)))));
}

namespace {

/// A list with `values` at `axes`, and `otherwise` at every other axis.
Value spread(Node &n, Value values, Value axes, int64_t rank, int64_t otherwise) {
  return n.op<ScatterElementsOp>(n.ints(IntList(rank, otherwise)), wrapped(n, axes, rank),
                                 n.cast(values, DType::I64), /*axis=*/0);
}

void constant(Node &n) {
  if (n.has("value_float"))
    return n.output(n.scalar(DType::F32, n.real("value_float")));
  if (n.has("value_floats"))
    return n.output(n.constant(DType::F32, {int64_t(n.reals("value_floats").size())},
                               SmallVector<double>(n.reals("value_floats"))));
  if (n.has("value_int"))
    return n.output(n.ints(n.integer("value_int"), DType::I64, Shape()));
  if (n.has("value_ints"))
    return n.output(n.ints(n.integers("value_ints")));
  if (n.has("value_string") || n.has("value_strings") || n.has("sparse_value"))
    fail("strings and sparse tensors are not supported");
  n.output(n.tensor("value"));
}

void shape(Node &n) {
  const DimList dims = n.dims(n.input(0));
  const auto rank = int64_t(dims.size());
  auto [first, count] = resolveSlice(rank, n.integer("start", 0), n.integer("end", rank), 1);
  n.output(n.tensorOf(ArrayRef(dims).slice(first.value(), count.value())));
}

void flatten(Node &n) {
  const DimList dims = n.dims(n.input(0));
  const int64_t given = n.integer("axis", 1), axis = given == int64_t(dims.size())
                                                         ? given
                                                         : n.axisIn(given, int64_t(dims.size()));
  n.output(n.view(n.input(0), {n.productOf(ArrayRef(dims).take_front(axis)),
                               n.productOf(ArrayRef(dims).drop_front(axis))}));
}

bool isOne(Node &n, Value x, int64_t axis) {
  ShapeAnalysis &analysis = *n.importer.analysis;
  if (const Dim known = equal(analysis.shapeOf(x)[axis], 1); known.isKnown())
    return known.is(1);
  const bool answer = n.guess(false, axis);
  n.require(apply(answer ? ExprOp::Equal : ExprOp::NotEqual, n.dims(x)[axis], 1),
            join({"a rank depends on whether axis ", axis,
                  " has size 1, and the program was compiled for ", answer ? "1" : "other sizes"}));
  return answer;
}

void squeeze(Node &n) {
  Value x = n.input(0), axes = n.listOperand("axes", 1, 13);
  std::optional<IntList> known = axes ? n.tryInts(axes) : IntList();
  if (!known)
    return n.output(squeezeAt(n, x, axes));
  if (known->empty())
    known =
        llvm::filter_to_vector(iota(0, rankOf(x)), [&](int64_t axis) { return isOne(n, x, axis); });
  n.output(n.squeeze(x, n.axesIn(*known, rankOf(x))));
}

void unsqueeze(Node &n) {
  Value x = n.input(0), axes = n.opset < 13 ? n.ints(n.integers("axes")) : n.input(1);
  if (std::optional<IntList> known = n.tryInts(axes))
    return n.output(n.unsqueeze(x, n.axesIn(*known, rankOf(x) + int64_t(known->size()))));
  const int64_t rank = rankOf(x) + std::min<int64_t>(n.staticSize(axes, 0), kMaxRank + 1);
  n.output(n.op<ReshapeOp>(
      x, n.toShape(spread(n, n.tensorOf(n.dims(x)), otherAxes(n, axes, rank), rank, 1))));
}

void transpose(Node &n) {
  Value x = n.input(0);
  n.output(n.op<PermuteOp>(
      x,
      n.axesIn(n.integers("perm", llvm::to_vector(llvm::reverse(iota(0, rankOf(x))))), rankOf(x))));
}

/// The number of entries in a list that has one for each axis.
int64_t axisCount(Node &n, Value list) {
  return std::min<int64_t>(n.staticSize(list, 0), 2 * kMaxRank + 1);
}

void slice(Node &n) {
  Value x = n.input(0), starts = n.listOperand("starts", 1, 10),
        ends = n.listOperand("ends", 2, 10), axes = n.listOperand("axes", 3, 10),
        steps = n.optional(4);
  if (!starts || !ends)
    fail("the starts and the ends are missing");
  const int64_t rank = rankOf(x);
  std::optional<IntList> known = axes ? n.tryInts(axes) : iota(0, axisCount(n, starts));
  steps = steps ? steps : n.ints(IntList(axisCount(n, starts), 1));
  if (!known) {
    starts = spread(n, starts, axes, rank, 0);
    ends = spread(n, ends, axes, rank, INT64_MAX);
    steps = spread(n, steps, axes, rank, 1);
  }
  n.output(n.op<SliceOp>(x, n.toShape(starts), n.toShape(ends), n.toShape(steps),
                         n.axesIn(known.value_or(iota(0, rank)), rank)));
}

void split(Node &n) {
  Value x = n.input(0), sizes = n.listOperand("split", 1, 13);
  const int64_t axis = n.axis(x, 0), count = int64_t(n.numOutputs());
  const Dim total = n.dims(x)[axis];
  n.expect("num_outputs", count);
  const DimList lengths = sizes ? n.elements(sizes) : DimList(count, ceilDiv(total, count));
  if (int64_t(lengths.size()) != count)
    fail("there are ", lengths.size(), " sizes for ", count, " outputs");
  Dim start = 0;
  for (int64_t i = 0; i < count; start = start + lengths[i++])
    n.output(n.part(x, axis, start, start + lengths[i]), i);
  if (sizes && start.isKnown() && total.isKnown() && !start.is(total))
    fail("the sizes add up to ", start.value(), ", but the axis has ", total.value());
}

void pad(Node &n) {
  Value x = n.input(0), pads = n.opset < 11 ? n.ints(n.integers("pads")) : n.input(1),
        axes = n.optional(3);
  Value filler = n.opset < 11 ? n.scalarLike(x, n.real("value", 0)) : n.optional(2);
  const int64_t rank = rankOf(x);
  std::optional<IntList> known = axes ? n.tryInts(axes) : iota(0, rank);
  if (!known) {
    const int64_t count = axisCount(n, axes);
    pads = n.concat({spread(n, n.slice(pads, 0, 0, count), axes, rank, 0),
                     spread(n, n.slice(pads, 0, count, 2 * count), axes, rank, 0)},
                    0);
  }
  filler = filler && product(sizesOf(filler)) == 0 ? Value() : filler;
  n.output(n.op<PadOp>(x, n.toShape(pads), filler, n.axesIn(known.value_or(iota(0, rank)), rank),
                       n.choice("mode", PadMode::Constant)));
}

void centerCropPad(Node &n) {
  Value x = n.input(0);
  const IntList axes = n.axesIn(n.integers("axes", iota(0, rankOf(x))), rankOf(x));
  const DimList targets = n.elements(n.input(1));
  if (targets.size() != axes.size())
    fail("there are ", targets.size(), " sizes for ", axes.size(), " axes");
  for (auto [axis, target] : llvm::zip(axes, targets)) {
    const Dim growth = target - n.dims(n.input(0))[axis],
              before = apply(ExprOp::TruncDiv, growth, 2);
    x = n.padAxis(x, axis, before, growth - before);
  }
  n.output(x);
}

bool isDepthFirst(Node &n) {
  const StringRef mode = n.text("mode", "DCR");
  if (mode != "DCR" && mode != "CRD")
    fail("there is no mode '", Text(mode), "'");
  return mode == "DCR";
}

void depthToSpace(Node &n) {
  Value x = n.input(0, 4, 4);
  const DimList d = n.dims(x);
  const Dim block = n.integer("blocksize"), channels = floorDiv(d[1], block * block);
  x = isDepthFirst(n)
          ? n.permute(n.view(x, {d[0], block, block, channels, d[2], d[3]}), {0, 3, 4, 1, 5, 2})
          : n.permute(n.view(x, {d[0], channels, block, block, d[2], d[3]}), {0, 1, 4, 2, 5, 3});
  n.output(n.view(x, {d[0], channels, d[2] * block, d[3] * block}));
}

void spaceToDepth(Node &n) {
  Value x = n.input(0, 4, 4);
  const DimList d = n.dims(x);
  const Dim block = n.integer("blocksize"), height = floorDiv(d[2], block),
            width = floorDiv(d[3], block);
  x = n.permute(n.view(x, {d[0], d[1], height, block, width, block}),
                isDepthFirst(n) ? IntList{0, 3, 5, 1, 2, 4} : IntList{0, 1, 3, 5, 2, 4});
  n.output(n.view(x, {d[0], d[1] * block * block, height, width}));
}

} // namespace

void addLayoutOps(Handlers &ops) {
  ops["CenterCropPad"] = centerCropPad;
  ops["Concat"] = [](Node &n) { n.output(n.concat(n.inputsFrom(0), n.axis(n.input(0)))); };
  ops["Constant"] = constant;
  ops["ConstantOfShape"] = [](Node &n) {
    n.output(
        n.op<ExpandOp>(n.has("value") ? n.reshape(n.tensor("value"), {}) : n.scalar(DType::F32, 0),
                       n.toShape(n.input(0))));
  };
  ops["DepthToSpace"] = depthToSpace;
  ops["Expand"] = [](Node &n) { n.output(n.op<ExpandOp>(n.input(0), n.toShape(n.input(1)))); };
  ops["Flatten"] = flatten;
  ops["Pad"] = pad;
  ops["Range"] = [](Node &n) {
    n.ignore({"stash_type"});
    n.output(n.op<RangeOp>(n.input(0), n.input(1), n.input(2)));
  };
  ops["Reshape"] = [](Node &n) {
    n.output(n.op<ReshapeOp>(n.input(0), n.toShape(n.input(1)), !n.flag("allowzero")));
  };
  ops["Shape"] = shape;
  ops["Size"] = [](Node &n) { n.output(n.tensorOf(n.productOf(n.dims(n.input(0))), true)); };
  ops["Slice"] = slice;
  ops["SpaceToDepth"] = spaceToDepth;
  ops["Split"] = split;
  ops["Squeeze"] = squeeze;
  ops["Tile"] = [](Node &n) { n.output(n.op<TileOp>(n.input(0), n.toShape(n.input(1)))); };
  ops["Transpose"] = transpose;
  ops["Unsqueeze"] = unsqueeze;
}

} // namespace mlir::model::onnx
