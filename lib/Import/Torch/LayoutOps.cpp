// The operators that copy elements into a new arrangement.

#include "Formulas.h"
#include "Node.h"

namespace mlir::model::torch {
namespace {

SmallVector<Value> parts(Node &n) {
  SmallVector<Value> all = n.tensors(0);
  if (all.empty() || llvm::is_contained(all, Value()))
    fail("there is nothing to join");
  return all;
}

void cat(Node &n) {
  // An empty list goes with tensors of any rank.
  SmallVector<Value> kept;
  for (Value part : parts(n))
    if (sizesOf(part) != Shape{0})
      kept.push_back(n.cast(part, n.resultType()));
  const int64_t axis = n.integer("dim", 0);
  n.output(kept.empty() ? parts(n)[0] : n.concat(kept, n.axisIn(axis, rankOf(kept[0]))));
}

void stack(Node &n) {
  SmallVector<Value> all = parts(n);
  const int64_t axis = n.axisIn(n.integer("dim", 0), rankOf(all[0]) + 1);
  for (Value &part : all)
    part = n.unsqueeze(n.cast(part, n.resultType()), {axis});
  n.output(n.concat(all, axis));
}

void tile(Node &n) {
  DimList repeats = n.sizes(1);
  Value x = n.toRank(n.self(), int64_t(repeats.size()));
  repeats.insert(repeats.begin(), rankOf(x) - repeats.size(), 1);
  n.output(n.op<TileOp>(x, n.shapeOf(repeats)));
}

/// Each index below `count`, as often as `repeats` says.
Value repeatedIndices(Node &n, Dim count) {
  Value repeats = n.expand(n.cast(n.naturalIndices("repeats"), DType::I64), count);
  Value sum = n.reduce<ReduceSumOp>(repeats, {0});
  const Dim total = n.has("output_size") ? n.size("output_size") : n.elements(sum)[0];
  if (n.has("output_size"))
    n.require(n.op<EqualOp>(sum, n.tensorOf(total)), "the repeats do not add up to output_size");
  return countStarts(n, n.op<CumulateOp>(repeats, n.shape(0), ScanKind::Sum), total);
}

void repeatInterleave(Node &n) {
  if (!n.has("self"))
    return n.output(repeatedIndices(n, n.dims(n.atLeastList("repeats"))[0]));
  Value x = n.has("dim") ? n.self() : n.reshape(n.self(), -1);
  const int64_t axis = n.axisIn(n.integer("dim", 0), rankOf(x));
  if (n.argument("repeats").kind == Argument::Tensor)
    return n.output(n.gather(x, repeatedIndices(n, n.dims(x)[axis]), axis));
  n.ignore({"output_size"});
  const Dim repeats = n.size("repeats");
  DimList merged = n.dims(x), spread = merged;
  merged[axis] = merged[axis] * repeats;
  spread.insert(spread.begin() + axis + 1, repeats);
  n.output(n.view(n.expand(n.unsqueeze(x, {axis + 1}), spread), merged));
}

void flip(Node &n) {
  Value x = n.self();
  for (int64_t axis : n.integers("dims"))
    x = rankOf(x) ? n.slice(x, n.axisIn(axis, rankOf(x)), -1, INT64_MIN, -1) : x;
  n.output(x);
}

void roll(Node &n) {
  const IntList axes = n.integers("dims");
  Value x = axes.empty() ? n.reshape(n.self(), -1) : n.self();
  for (auto [shift, axis] :
       llvm::zip(n.sizes("shifts"), n.axesIn(axes.empty() ? IntList{0} : axes, rankOf(x)))) {
    const Dim size = n.dims(x)[axis], cut = apply(ExprOp::Mod, 0 - shift, maxOf(size, 1));
    x = n.concat({n.part(x, axis, cut, size), n.part(x, axis, 0, cut)}, axis);
  }
  n.output(axes.empty() ? n.viewAs(x, n.self()) : x);
}

/// The amounts come in pairs, from the last axis on.
void pad(Node &n, Text name) {
  const PadMode mode = padModeNamed(name);
  Value x = n.self();
  const DimList amounts = n.sizes(1);
  IntList axes;
  DimList before, after;
  for (size_t i = amounts.size() / 2; i-- > 0;) {
    axes.push_back(n.axisIn(-1 - int64_t(i), rankOf(x)));
    before.push_back(amounts[2 * i]);
    after.push_back(amounts[2 * i + 1]);
  }
  before.append(after);
  Value filler =
      n.has("value") && mode == PadMode::Constant ? n.operand("value", dtypeOf(x)) : Value();
  auto padded = [&](Value input, ArrayRef<Dim> pads, PadMode how) {
    return n.op<PadOp>(input, n.shapeOf(pads), filler, axes, how);
  };
  if (mode == PadMode::Constant || mode == PadMode::Wrap ||
      llvm::all_of(before, [](Dim amount) { return lessEqual(0, amount).is(1); }))
    return n.output(padded(x, before, mode));
  // What one end crops can still be repeated or mirrored at the other.
  x = padded(x, llvm::map_to_vector(before, [](Dim amount) { return maxOf(amount, 0); }), mode);
  n.output(padded(x, llvm::map_to_vector(before, [](Dim amount) { return minOf(amount, 0); }),
                  PadMode::Constant));
}

void shufflePixels(Node &n, bool spreads) {
  Value x = n.self();
  const int64_t axis = n.axisIn(-3, rankOf(x));
  DimList sizes = n.dims(x);
  const Dim block = n.size(1), batch = n.productOf(ArrayRef(sizes).take_front(axis)),
            channels = spreads ? floorDiv(sizes[axis], block * block) : sizes[axis],
            height = spreads ? sizes[axis + 1] : floorDiv(sizes[axis + 1], block),
            width = spreads ? sizes[axis + 2] : floorDiv(sizes[axis + 2], block);
  sizes.resize(axis);
  if (spreads) {
    x = n.permute(n.view(x, {batch, channels, block, block, height, width}), {0, 1, 4, 2, 5, 3});
    sizes.append({channels, height * block, width * block});
  } else {
    x = n.permute(n.view(x, {batch, channels, height, block, width, block}), {0, 1, 3, 5, 2, 4});
    sizes.append({channels * block * block, height, width});
  }
  n.output(n.view(x, sizes));
}

void triangle(Node &n, bool isLower) {
  Value x = n.self();
  const DimList dims = n.dims(x);
  Value rows = n.indices(dims[n.axisIn(-2, rankOf(x))]), columns = n.indices(dims.back());
  Value edge = n.add(n.unsqueeze(rows, {1}), n.tensorOf(n.size("diagonal", 0)));
  Value kept = n.op<LessEqualOp>(isLower ? columns : edge, isLower ? edge : columns);
  n.output(n.where(kept, x, n.scalarLike(x, 0)));
}

/// Stretches each value to the shape that they all broadcast to.
void outputTogether(Node &n, ArrayRef<Value> values) {
  for (Value value : values) {
    for (Value other : values)
      value = n.expand(value, n.dims(other));
    n.output(value);
  }
}

void meshgrid(Node &n) {
  SmallVector<Value> lines = parts(n);
  const bool swaps = n.text("indexing", "ij") == "xy" && lines.size() > 1;
  for (auto [index, line] : llvm::enumerate(lines)) {
    IntList sizes(lines.size(), 1);
    sizes[swaps && index < 2 ? 1 - index : index] = -1;
    line = n.reshape(line, sizes);
  }
  outputTogether(n, lines);
}

void diff(Node &n) {
  // At order 0, PyTorch joins nothing to the input.
  if (n.integer("n", 1) == 0) {
    n.ignore({"dim", "prepend", "append"});
    return n.output(n.self());
  }
  const int64_t axis = n.axisIn(n.integer("dim", -1), rankOf(n.self()));
  SmallVector<Value> all;
  for (const char *name : {"prepend", "self", "append"})
    if (n.has(name))
      all.push_back(n.operand(name, n.resultType()));
  Value x = n.concat(all, axis);
  constexpr int64_t kMostOrder = 1024;
  if (n.integer("n", 1) > kMostOrder)
    fail("the order is above ", kMostOrder);
  for (int64_t i = 0; i < n.integer("n", 1); ++i) {
    Value later = n.slice(x, axis, 1, INT64_MAX), earlier = n.slice(x, axis, 0, -1);
    x = dtypeOf(x) == DType::Bool ? n.op<XorOp>(later, earlier) : n.sub(later, earlier);
  }
  n.output(x);
}

} // namespace

PadMode padModeNamed(Text name) {
  return choiceFor<PadMode>("mode", name == "replicate"  ? "edge"
                                    : name == "circular" ? "wrap"
                                                         : name);
}

void addLayoutOps(Handlers &ops) {
  addAten(ops, {"broadcast_tensors"}, [](Node &n) { outputTogether(n, parts(n)); });
  addAten(ops, {"cat", "concat", "concatenate"}, cat);
  addAten(ops, {"constant_pad_nd", "pad"}, [](Node &n) { pad(n, n.text("mode", "constant")); });
  addAten(ops, {"diff"}, diff);
  addAten(ops, {"flip"}, flip);
  addAten(ops, {"meshgrid"}, meshgrid);
  addAten(ops, {"pixel_shuffle"}, [](Node &n) { shufflePixels(n, true); });
  addAten(ops, {"pixel_unshuffle"}, [](Node &n) { shufflePixels(n, false); });
  addAten(ops, {"reflection_pad1d", "reflection_pad2d", "reflection_pad3d"},
          [](Node &n) { pad(n, "reflect"); });
  addAten(ops, {"repeat", "tile"}, tile);
  addAten(ops, {"repeat_interleave"}, repeatInterleave);
  addAten(ops, {"replication_pad1d", "replication_pad2d", "replication_pad3d"},
          [](Node &n) { pad(n, "replicate"); });
  addAten(ops, {"roll"}, roll);
  addAten(ops, {"stack"}, stack);
  addAten(ops, {"tril"}, [](Node &n) { triangle(n, true); });
  addAten(ops, {"triu"}, [](Node &n) { triangle(n, false); });
}

} // namespace mlir::model::torch
