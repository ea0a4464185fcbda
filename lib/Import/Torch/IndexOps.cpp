// The operators that read or write at indices.

#include "Formulas.h"
#include "Node.h"

namespace mlir::model::torch {
namespace {

/// The subscript of `x[:, i, j]`, with each mask replaced by the coordinates that it selects.
struct Subscript {
  Subscript(Node &n, Value x) : n(n), rank(rankOf(x)) {
    int64_t axis = 0;
    for (Value index : n.tensors("indices")) {
      if (index && (dtypeOf(index) == DType::Bool || dtypeOf(index) == DType::U8)) {
        Value coordinates = n.op<NonZeroOp>(index);
        for (int64_t row = 0; row < rankOf(index); ++row)
          add(axis++, n.gather(coordinates, n.ints(row, DType::I64, Shape())));
      } else if (++axis; index) {
        add(axis - 1, index);
      }
    }
    if (axes.empty() || axis > rank)
      fail("the indices do not fit a tensor of rank ", rank);
  }

  void add(int64_t axis, Value index) {
    axes.push_back(axis);
    indices.push_back(index);
  }

  /// Puts the indexed axes first.
  IntList order() const {
    IntList perm = axes;
    llvm::copy_if(iota(0, rank), std::back_inserter(perm),
                  [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
    return perm;
  }

  /// The indices, broadcast and stacked along a last axis.
  Value tuples() const {
    SmallVector<Value> columns;
    for (Value index : indices) {
      for (Value other : indices)
        index = n.expand(index, n.dims(other));
      columns.push_back(n.unsqueeze(n.cast(index, DType::I64), {rankOf(index)}));
    }
    return n.concat(columns, rankOf(columns[0]) - 1);
  }

  /// Permutes a selection whose `count` new axes come first into PyTorch's order, where they take
  /// the place of the indexed ones if those are neighbours.
  IntList resultOrder(int64_t count) const {
    IntList perm = iota(0, rank - int64_t(axes.size()) + count);
    if (axes.back() - axes.front() + 1 == int64_t(axes.size()))
      std::rotate(perm.begin(), perm.begin() + count, perm.begin() + count + axes.front());
    return perm;
  }

  Node &n;
  int64_t rank;
  IntList axes;
  SmallVector<Value> indices;
};

void index(Node &n) {
  Value x = n.self();
  const Subscript at(n, x);
  if (at.axes.size() == 1)
    return n.output(n.gather(x, at.indices[0], at.axes[0]));
  Value tuples = at.tuples();
  n.output(n.permute(n.op<GatherNdOp>(n.permute(x, at.order()), tuples),
                     at.resultOrder(rankOf(tuples) - 1)));
}

Value stretched(Node &n, Value values, Value model, ArrayRef<Dim> sizes) {
  values = n.squeeze(values, iota(0, rankOf(values) - int64_t(sizes.size())));
  return n.expand(n.cast(values, dtypeOf(model)), sizes);
}

Value put(Node &n, Value x, int64_t axis, Value places, Value values) {
  places = n.toRank(places, 1);
  DimList sizes = n.dims(x);
  sizes[axis] = n.dims(places)[0];
  return n.op<PutOp>(x, places, stretched(n, values, x, sizes), axis);
}

void indexPut(Node &n) {
  Value x = n.self(), values = n.tensor("values");
  const bool adds = n.flag("accumulate");
  if (const SmallVector<Value> masks = n.tensors("indices");
      masks.size() == 1 && masks[0] && dtypeOf(masks[0]) == DType::Bool && !adds && !rankOf(values))
    return n.output(n.where(n.unsqueeze(masks[0], iota(rankOf(masks[0]), rankOf(x))),
                            n.cast(values, dtypeOf(x)), x));
  const Subscript at(n, x);
  if (at.axes.size() == 1 && rankOf(at.indices[0]) == 1 && !adds)
    return n.output(put(n, x, at.axes[0], at.indices[0], values));
  Value tuples = at.tuples(), moved = n.permute(x, at.order());
  DimList selected = n.dims(tuples), sizes;
  selected.pop_back();
  const IntList order = at.resultOrder(int64_t(selected.size()));
  llvm::append_range(selected, llvm::drop_begin(n.dims(moved), at.axes.size()));
  for (int64_t axis : order)
    sizes.push_back(selected[axis]);
  Value updates = n.permute(stretched(n, values, x, sizes), inverseOf(order));
  n.output(
      n.permute(n.op<ScatterNdOp>(moved, tuples, updates, adds ? Reduction::Add : Reduction::None),
                inverseOf(at.order())));
}

int64_t axisOf(Node &n) { return n.axis("dim", n.self(), 0); }

void sliceScatter(Node &n) {
  Value x = n.self();
  const int64_t axis = axisOf(n);
  const Dim start = n.size("start", 0), end = n.size("end", INT64_MAX), step = n.size("step", 1);
  if (start.is(0) && step.is(1) && (end.is(INT64_MAX) || end.is(n.dims(x)[axis])))
    return n.output(n.tensor("src"));
  Value places = n.op<SliceOp>(n.indices(n.dims(x)[axis]), n.shapeOf(start), n.shapeOf(end),
                               n.shapeOf(step), IntList{0});
  n.output(n.op<PutOp>(x, places, n.operand("src", dtypeOf(x)), axis));
}

/// The flat places where the mask, stretched over `x`, is true.
Value maskedPlaces(Node &n, Value x) {
  if (dtypeOf(n.tensor("mask")) != DType::Bool)
    fail("the mask must be of bool");
  return placesOf(n, n.reshape(n.expand(n.tensor("mask"), n.dims(x)), -1));
}

void maskedScatter(Node &n) {
  Value x = n.expand(n.self(), n.dims(n.tensor("mask"))), places = maskedPlaces(n, x);
  Value values = n.part(n.reshape(n.tensor("source"), -1), 0, 0, n.dims(places)[0]);
  n.output(n.viewAs(n.op<PutOp>(n.reshape(x, -1), places, values, /*axis=*/0), x));
}

void maxUnpool(Node &n) {
  n.ignore({"stride", "padding"});
  Value x = n.self();
  const DimList image = n.sizes("output_size"), given = n.dims(x);
  DimList sizes(given.begin(), given.begin() + n.axisIn(-int64_t(image.size()), rankOf(x)));
  const Dim planes = n.productOf(sizes);
  const DimList rows = {planes, n.productOf(ArrayRef(given).drop_front(sizes.size()))};
  Value zeros = n.expand(n.scalarLike(x, 0), {planes, n.productOf(image)}),
        places = n.view(n.naturalIndices("indices"), rows);
  sizes.append(image);
  n.output(n.view(n.op<ScatterElementsOp>(zeros, places, n.view(x, rows), /*axis=*/1), sizes));
}

} // namespace

void addIndexOps(Handlers &ops) {
  addAten(ops, {"embedding"}, [](Node &n) {
    n.ignore({"padding_idx", "scale_grad_by_freq", "sparse"});
    Value table = n.tensor("weight");
    n.output(n.gather(table, n.naturalIndices("indices")));
  });
  addAten(ops, {"gather"}, [](Node &n) {
    n.ignore({"sparse_grad"});
    Value x = n.atLeastList(0), places = n.toRank(n.naturalIndices("index"), 1);
    const int64_t axis = axisOf(n);
    // PyTorch does not look at the shape of an empty index.
    n.outputSqueezed(product(sizesOf(places)) == 0 ? places
                                                   : n.op<GatherElementsOp>(x, places, axis));
  });
  addAten(ops, {"index", "_unsafe_index"}, index);
  for (bool copies : {true, false})
    addAten(ops, {copies ? "index_copy" : "index_fill"}, [copies](Node &n) {
      Value x = n.atLeastList(0), values = n.operand(3, dtypeOf(x));
      n.outputSqueezed(
          put(n, x, axisOf(n), copies ? n.naturalIndices("index") : n.tensor("index"), values));
    });
  addAten(ops, {"index_put", "_unsafe_index_put"}, indexPut);
  addAten(ops, {"index_select"}, [](Node &n) {
    Value x = n.atLeastList(0);
    n.outputSqueezed(n.gather(x, n.toRank(n.naturalIndices("index"), 1), axisOf(n)));
  });
  addAten(ops, {"masked_scatter"}, maskedScatter);
  addAten(ops, {"masked_select"}, [](Node &n) {
    Value x = n.expand(n.self(), n.dims(n.tensor("mask"))), places = maskedPlaces(n, x);
    n.output(n.gather(n.reshape(x, -1), places));
  });
  addAten(ops, {"max_unpool2d", "max_unpool3d"}, maxUnpool);
  addAten(ops, {"select_scatter"}, [](Node &n) {
    Value x = n.self(), place = n.tensorOf(n.size("index"));
    n.output(put(n, x, axisOf(n), place, n.unsqueeze(n.tensor("src"), {axisOf(n)})));
  });
  addAten(ops, {"slice_scatter"}, sliceScatter);
}

} // namespace mlir::model::torch
