// The operators whose results share their input's memory.

#include "Formulas.h"
#include "Node.h"

#include <set>

namespace mlir::model::torch {
namespace {

Variable::PutBack reshapingBack(Node &n) {
  return [&n](Value base, Value viewed) { return n.viewAs(viewed, base); };
}

/// A view with the same elements in the same order.
void outputReshaped(Node &n, const Variable::Take &take) { n.outputView(take, reshapingBack(n)); }

void outputPermuted(Node &n, const IntList &perm) {
  n.outputView([&n, perm](Value x) { return n.permute(x, perm); },
               [&n, perm](Value, Value viewed) { return n.permute(viewed, inverseOf(perm)); });
}

void outputSame(Node &n) { n.copies ? n.output(n.self()) : n.output(n.variable(0)); }

const TensorMeta &resultMeta(Node &n) {
  n.resultType();
  return n.scope.graph.metaOf(n.def.outputs[0].text);
}

/// PyTorch's reshape copies unless each new axis lies within a run of evenly spaced elements.
bool reshapesInPlace(const TensorMeta &from, const TensorMeta &to) {
  std::set<int64_t> boundaries;
  Dim count = 1;
  for (const Size &size : llvm::reverse(to.sizes))
    boundaries.insert((count = count * size.example).value());
  std::optional<Dim> expected;
  count = 1;
  for (auto [size, stride] : llvm::reverse(llvm::zip(from.sizes, from.strides))) {
    if (size.example < 1 || stride.example < 0)
      return true;
    if (size.example == 1)
      continue;
    if (expected && !expected->is(stride.example) && !boundaries.contains(count.value()))
      return false;
    expected = Dim(stride.example) * size.example;
    count = count * size.example;
  }
  return true;
}

void reshapeTo(Node &n, const DimList &sizes) {
  n.copies |= !reshapesInPlace(n.meta(0), resultMeta(n));
  outputReshaped(n, [&n, sizes](Value x) { return n.view(x, sizes); });
}

void flatten(Node &n) {
  DimList sizes = n.dims(n.toRank(n.self(), 1));
  const int64_t first = n.axis("start_dim", n.self(), 0), last = n.axis("end_dim", n.self(), -1);
  if (first > last)
    fail("start_dim comes after end_dim");
  sizes[first] = n.productOf(ArrayRef(sizes).slice(first, last - first + 1));
  sizes.erase(sizes.begin() + first + 1, sizes.begin() + last + 1);
  reshapeTo(n, sizes);
}

void unflatten(Node &n) {
  DimList sizes = n.dims(n.self());
  const DimList parts = n.sizes("sizes");
  const int64_t axis = n.axisIn(n.integer("dim"), rankOf(n.self()));
  sizes.insert(sizes.erase(sizes.begin() + axis), parts.begin(), parts.end());
  reshapeTo(n, sizes);
}

void squeeze(Node &n) {
  const Shape sizes = n.meta(0).shape();
  const auto rank = int64_t(sizes.size());
  IntList axes;
  for (int64_t axis : n.has("dim") && rank ? n.axesIn(n.integers("dim"), rank) : iota(0, rank)) {
    if (sizes[axis] == 1)
      axes.push_back(axis);
    else
      n.require(notEqual(n.dims(n.self())[n.axisIn(axis, rankOf(n.self()))], 1),
                "the graph was traced with no size of 1 for squeeze to drop");
  }
  n.ignore({"dim"});
  outputReshaped(n, [&n, axes](Value x) { return n.squeeze(x, axes); });
}

void swapAxes(Node &n, int64_t first, int64_t second) {
  const int64_t rank = rankOf(n.self());
  IntList perm = iota(0, rank);
  if (rank > 1)
    std::swap(perm[n.axisIn(first, rank)], perm[n.axisIn(second, rank)]);
  outputPermuted(n, perm);
}

void moveAxes(Node &n) {
  const int64_t rank = rankOf(n.self());
  const IntList sources = n.axesIn(n.integers("source"), rank);
  IntList perm(rank, -1);
  for (auto [source, place] : llvm::zip(sources, n.axesIn(n.integers("destination"), rank)))
    perm[place] = source;
  for (int64_t axis = 0; axis < rank; ++axis)
    if (!llvm::is_contained(perm, axis))
      *llvm::find(perm, -1) = axis;
  outputPermuted(n, perm);
}

void outputSlice(Node &n, int64_t axis, Dim start, Dim end, Dim step = 1) {
  auto take = [&n, start, end, step](Value x, int64_t along) {
    return n.op<SliceOp>(x, n.shapeOf(start), n.shapeOf(end), n.shapeOf(step), IntList{along});
  };
  n.outputView([=](Value x) { return take(x, axis); },
               [&n, take, axis](Value base, Value viewed) {
                 return n.op<PutOp>(base, take(n.indices(n.dims(base)[axis]), 0), viewed, axis);
               });
}

int64_t slicedAxis(Node &n) { return n.axisIn(n.integer("dim", 0), rankOf(n.self())); }

void slice(Node &n) {
  const int64_t axis = slicedAxis(n);
  const Dim start = n.size("start", 0), end = n.size("end", INT64_MAX), step = n.size("step", 1);
  if (start.is(0) && step.is(1) && (end.is(INT64_MAX) || end.is(n.dims(n.self())[axis])))
    return outputSame(n);
  outputSlice(n, axis, start, end, step);
}

/// Unlike a slice, it is an error past the end.
void narrow(Node &n) {
  const int64_t axis = slicedAxis(n);
  const Dim given = n.size("start"), length = n.size("length"),
            start = select(less(given, 0), given + n.dims(n.self())[axis], given);
  n.require(
      minOf(lessEqual(0, minOf(start, length)), lessEqual(start + length, n.dims(n.self())[axis])),
      "the range does not lie inside the axis");
  outputSlice(n, axis, start, start + length);
}

void outputSelected(Node &n, int64_t axis, Dim index) {
  n.outputView([&n, axis, index](Value x) { return n.gather(x, n.tensorOf(index, true), axis); },
               [&n, axis, index](Value base, Value viewed) {
                 return n.op<PutOp>(base, n.tensorOf(index), n.unsqueeze(viewed, {axis}), axis);
               });
}

/// With one length, every part has it but the last.
void outputParts(Node &n, const DimList &lengths) {
  const int64_t axis = slicedAxis(n);
  if (lengths.size() != 1 && lengths.size() != n.numOutputs())
    fail("there are ", lengths.size(), " sizes for ", n.numOutputs(), " outputs");
  Dim start = 0;
  for (size_t i = 0; i < n.numOutputs(); ++i) {
    const Dim end = start + lengths[lengths.size() == 1 ? 0 : i];
    outputSlice(n, axis, std::exchange(start, end), end);
  }
  const Dim size = n.dims(n.self())[axis];
  n.require(lengths.size() != 1 ? equal(size, start)
            : n.numOutputs() == 1 || size.is(0)
                ? lessEqual(size, start)
                : minOf(less(start - lengths[0], size), lessEqual(size, start)),
            "the graph was traced with another number of parts");
}

void expandTo(Node &n, DimList sizes) {
  for (Dim &size : sizes)
    size = size.is(-1) ? 1 : size;
  n.outputView([&n, sizes](Value x) { return n.expand(x, sizes); });
}

/// The elements of a list at offset + the sum of each index times its stride.
Value strided(Node &n, Value list, int64_t axis, ArrayRef<Dim> sizes, ArrayRef<Dim> strides,
              Dim offset) {
  Value places = n.tensorOf(offset, true);
  for (auto [size, stride] : llvm::zip(sizes, strides))
    places = n.add(n.unsqueeze(places, {rankOf(places)}),
                   n.mul(n.indices(size), n.tensorOf(stride, true)));
  return n.gather(list, places, axis);
}

void asStrided(Node &n) {
  // Strides count in memory, where the axes lie in the order of their own strides.
  const TensorMeta &meta = n.meta(0);
  IntList order = iota(0, rankOf(n.self()));
  if (order.size() != meta.sizes.size())
    fail("the input's rank is not as declared");
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(meta.strides[a].example, b) > std::pair(meta.strides[b].example, a);
  });
  Dim expected = 1;
  for (int64_t axis : llvm::reverse(order)) {
    if (meta.sizes[axis].example != 1 && !expected.is(meta.strides[axis].example))
      fail("the input has gaps in memory");
    expected = expected * meta.sizes[axis].example;
  }
  const DimList sizes = n.sizes("size"), strides = n.sizes("stride");
  const Dim offset = n.size("storage_offset", meta.offset.example) - meta.offset.example;
  if (!meta.offset.expression.empty() || less(offset, 0).is(1))
    fail("the view does not start inside the input");
  n.outputView([&n, order, sizes, strides, offset](Value x) {
    return strided(n, n.reshape(n.permute(x, order), -1), 0, sizes, strides, offset);
  });
}

void unfold(Node &n) {
  const int64_t axis = n.axis("dimension", n.self());
  const Dim size = n.size("size"), step = n.size("step");
  n.outputView([&n, axis, size, step](Value x) {
    return rankOf(x) ? n.moveAxis(slidingWindows(n, x, axis, size, step), axis + 1, -1)
                     : n.part(n.toRank(x, 1), 0, 0, size);
  });
}

/// Into a number of parts, or at a list of places.
void splitAt(Node &n) {
  const int64_t axis = slicedAxis(n), count = int64_t(n.numOutputs());
  const Dim size = n.dims(n.self())[axis];
  const bool isTensor = n.argument(1).kind == Argument::Tensor;
  DimList ends = isTensor ? n.elements(n.tensor(1)) : n.sizes(1);
  if (isTensor ? !rankOf(n.tensor(1)) : n.argument(1).kind != Argument::List) {
    n.require(equal(ends[0], count), "the graph was traced with another number of parts");
    ends.clear();
    for (int64_t i = 1; i < count; ++i)
      ends.push_back(floorDiv(size, count) * i + minOf(apply(ExprOp::Mod, size, count), i));
  }
  ends.push_back(size);
  Dim start = 0;
  for (Dim end : ends)
    outputSlice(n, axis, std::exchange(start, end), end);
}

void diagonal(Node &n) {
  const int64_t rank = rankOf(n.self()), first = n.axisIn(n.integer("dim1", 0), rank),
                second = n.axisIn(n.integer("dim2", 1), rank);
  IntList perm = llvm::filter_to_vector(
      iota(0, rank), [&](int64_t axis) { return axis != first && axis != second; });
  perm.append({first, second});
  const DimList dims = n.dims(n.self());
  const Dim offset = n.size("offset", 0), row = maxOf(0 - offset, 0), column = maxOf(offset, 0),
            width = dims[second], count = maxOf(minOf(dims[first] - row, width - column), 0);
  n.outputView([=, &n](Value x) {
    Value rows = n.permute(x, perm);
    return strided(n, n.flattenFrom(rows, rank - 2), rank - 2, count, width + 1,
                   row * width + column);
  });
}

/// A conversion gives its input back if that is as it was asked for.
void convert(Node &n) {
  n.ignore({"other"});
  if (n.flag("copy") || n.meta(0) != resultMeta(n))
    return n.output(n.self());
  outputSame(n);
}

void dropout(Node &n) {
  if (const double share = n.real("p"); n.flag("train") && share > 0)
    fail("the module is in training mode; call eval() before exporting");
  outputSame(n);
}

} // namespace

void addViewOps(Handlers &ops) {
  addAten(
      ops,
      {"alias", "conj", "detach", "lift_fresh", "positive", "real", "resolve_conj", "resolve_neg"},
      outputSame);
  addAten(ops, {"as_strided"}, asStrided);
  for (int64_t rank : {1, 2, 3})
    addAten(ops, {join({"atleast_", rank, "d"})}, [rank](Node &n) {
      auto take = [&n, rank](Value x) {
        x = n.toRank(x, std::min<int64_t>(rank, 2));
        return n.unsqueeze(x, iota(rankOf(x), rank));
      };
      for (Variable *base : n.variables(0))
        n.outputViewOf(*base, take, reshapingBack(n));
    });
  addAten(ops, {"chunk", "unsafe_chunk"}, [](Node &n) {
    outputParts(n, {ceilDiv(n.dims(n.self())[slicedAxis(n)], n.size("chunks"))});
  });
  addAten(ops, {"contiguous", "to", "type_as"}, convert);
  addAten(ops, {"diagonal"}, diagonal);
  addAten(
      ops,
      {"dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout", "native_dropout"},
      dropout);
  addAten(ops, {"expand", "broadcast_to"}, [](Node &n) {
    n.ignore({"implicit"});
    expandTo(n, n.sizes("size"));
  });
  addAten(ops, {"expand_as"}, [](Node &n) { expandTo(n, n.dims(n.tensor("other"))); });
  addAten(ops, {"flatten"}, flatten);
  addAten(ops, {"moveaxis", "movedim"}, moveAxes);
  addAten(ops, {"mT"}, [](Node &n) { swapAxes(n, -1, -2); });
  addAten(ops, {"narrow"}, narrow);
  addAten(ops, {"numpy_T"}, [](Node &n) {
    outputPermuted(n, llvm::to_vector(llvm::reverse(iota(0, rankOf(n.self())))));
  });
  addAten(ops, {"permute"},
          [](Node &n) { outputPermuted(n, n.axesIn(n.integers("dims"), rankOf(n.self()))); });
  addAten(ops, {"reshape", "view", "_unsafe_view"}, [](Node &n) {
    if (n.argument(1).kind != Argument::List)
      fail("reading the bits as another type is not supported");
    reshapeTo(n, n.sizes(1));
  });
  addAten(ops, {"reshape_as", "view_as"}, [](Node &n) { reshapeTo(n, n.dims(n.tensor(1))); });
  addAten(ops, {"select"}, [](Node &n) { outputSelected(n, slicedAxis(n), n.size("index")); });
  addAten(ops, {"slice"}, slice);
  addAten(ops, {"split", "split_with_sizes", "unsafe_split"},
          [](Node &n) { outputParts(n, n.sizes(1)); });
  addAten(ops, {"squeeze"}, squeeze);
  addAten(ops, {"swapaxes", "swapdims", "transpose"},
          [](Node &n) { swapAxes(n, n.integer(1), n.integer(2)); });
  addAten(ops, {"t"}, [](Node &n) { swapAxes(n, 0, 1); });
  addAten(ops, {"tensor_split"}, splitAt);
  for (auto [name, view] :
       {std::pair("as_strided_scatter", &asStrided), std::pair("diagonal_scatter", &diagonal)})
    addAten(ops, {name}, [view = view](Node &n) {
      n.scatters = true;
      view(n);
    });
  addAten(ops, {"unbind"}, [](Node &n) {
    n.require(equal(n.dims(n.self())[slicedAxis(n)], int64_t(n.numOutputs())),
              "the graph was traced with another number of parts");
    for (size_t i = 0; i < n.numOutputs(); ++i)
      outputSelected(n, slicedAxis(n), int64_t(i));
  });
  addAten(ops, {"unflatten"}, unflatten);
  addAten(ops, {"unfold"}, unfold);
  addAten(ops, {"unsqueeze"}, [](Node &n) {
    const int64_t axis = n.axisIn(n.integer("dim"), rankOf(n.self()) + 1);
    outputReshaped(n, [&n, axis](Value x) { return n.unsqueeze(x, {axis}); });
  });
}

} // namespace mlir::model::torch
