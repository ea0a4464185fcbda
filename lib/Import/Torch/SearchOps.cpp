// The operators that rest on sorting, searching or counting.

#include "Formulas.h"
#include "Node.h"

namespace mlir::model::torch {
namespace {

/// Sorts stably, with NaN last.
TopKOp ascending(Node &n, Value x, int64_t axis) {
  return n.create<TopKOp>(asNumbers(n, x), n.shapeOf(n.dims(x)[axis]), axis, /*smallest=*/true);
}

Value runningSum(Node &n, Value list) {
  return n.op<CumulateOp>(n.cast(list, DType::I64), n.shape(0), ScanKind::Sum);
}

/// The best element so far and its index. Each step looks back twice as far as the last.
SmallVector<Value> runningBest(Node &n, Value x, int64_t axis, bool greatest) {
  const Dim size = n.dims(x)[axis];
  Value line = n.indices(size),
        places = n.expand(n.unsqueeze(line, iota(1, rankOf(x) - axis)), n.dims(x));
  return forEachBit(n, size - 1, {x, places}, [&](Value distance, ValueRange best) {
    Value back = n.op<MaxOp>(n.sub(line, distance), n.scalarLike(line, 0)), own = best[0],
          earlier = n.gather(own, back, axis);
    Value wins = n.op<LessEqualOp>(greatest ? earlier : own, greatest ? own : earlier);
    wins = isFloat(dtypeOf(x)) ? n.op<OrOp>(wins, isNan(n, own)) : wins;
    return SmallVector<Value>{n.where(wins, own, earlier),
                              n.where(wins, best[1], n.gather(best[1], back, axis))};
  });
}

void cumulateBest(Node &n, bool greatest) {
  for (Value result : runningBest(n, n.atLeastList(0), n.axis("dim", n.self()), greatest))
    n.outputSqueezed(result);
}

/// Gives the element at the place in the sorted axis that `choose` finds, and its index.
void orderStatistic(Node &n, bool hasAxis, function_ref<Value(Value sorted, int64_t axis)> choose) {
  Value x = hasAxis ? n.atLeastList(0) : n.reshape(n.self(), -1);
  const int64_t axis = n.axis("dim", x, -1);
  TopKOp sorted = ascending(n, x, axis);
  DimList kept = n.dims(x);
  kept[axis] = 1;
  Value place = n.expand(choose(sorted.getValues(), axis), kept);
  for (Value all : sorted->getResults().take_front(n.numOutputs())) {
    Value chosen = n.op<GatherElementsOp>(all, place, axis);
    n.outputSqueezed(n.flag("keepdim") ? chosen : n.squeeze(chosen, {axis}));
  }
}

void median(Node &n, bool skipsNan) {
  if (!n.has("dim") && product(sizesOf(n.self())) == 0)
    return n.output(n.scalar(DType::F64, NAN));
  orderStatistic(n, n.has("dim"), [&](Value sorted, int64_t axis) {
    Value size = numberOf(n, n.dims(sorted)[axis]),
          numbers =
              n.reduce<ReduceSumOp>(n.cast(n.op<EqualOp>(sorted, sorted), DType::I64), {axis});
    Value count = n.where(isEqual(n, numbers, 0), size, numbers),
          middle = n.div(n.add(count, -1), n.scalarLike(count, 2));
    return skipsNan ? middle : n.where(n.op<LessOp>(numbers, size), numbers, middle);
  });
}

void kthValue(Node &n) {
  orderStatistic(n, true, [&](Value, int64_t) {
    n.require(less(0, n.size("k")), "k must be positive");
    return numberOf(n, n.size("k") - 1);
  });
}

/// The end of the first of the longest runs.
void mode(Node &n) {
  orderStatistic(n, true, [&](Value sorted, int64_t axis) {
    Value rows = n.moveAxis(sorted, axis, -1);
    Value lengths = n.sub(n.indices(n.dims(rows).back()), searchSorted(n, rows, rows, false));
    lengths = n.where(isNan(n, rows), n.scalarLike(lengths, 0), lengths);
    return n.op<ArgMaxOp>(n.moveAxis(lengths, -1, axis), axis, /*keepDims=*/true);
  });
}

/// The runs of equal rows: where each starts, each row's run, and their lengths.
std::array<Value, 3> runsOf(Node &n, Value rows) {
  const Dim count = n.dims(rows)[0];
  Value same = n.op<EqualOp>(n.slice(rows, 0, 1, INT64_MAX), n.slice(rows, 0, 0, -1));
  same = n.reduce<ReduceMinOp>(same, iota(1, rankOf(rows)), false);
  Value isFirst = n.op<NotOp>(n.part(n.padAxis(same, 0, 1, 0), 0, 0, count));
  Value starts = placesOf(n, isFirst), runs = n.add(runningSum(n, isFirst), -1);
  return {starts, runs, countPlaces(n, runs, n.dims(starts)[0])};
}

void unique(Node &n, bool isConsecutive) {
  n.ignore({"sorted", "return_inverse", "return_counts"});
  Value x = n.has("dim") ? n.self() : n.reshape(n.self(), -1), order;
  const int64_t axis = n.axisIn(n.integer("dim", 0), rankOf(x));
  Value rows = n.moveAxis(x, axis, 0);
  if (!isConsecutive) {
    // Rows are ranked first. The runs are found anew, since no NaN equals another in PyTorch.
    Value keys = rankOf(x) == 1 ? x : n.create<UniqueOp>(n.flattenFrom(rows, 1), true).getInverse();
    order = ascending(n, keys, 0).getIndices();
    rows = n.gather(rows, order);
  }
  auto [starts, runs, counts] = runsOf(n, rows);
  runs = order ? n.op<PutOp>(runs, order, runs, /*axis=*/0) : runs;
  n.output(n.moveAxis(n.gather(rows, starts), 0, axis));
  n.output(!n.wants(1) ? Value() : n.has("dim") ? runs : n.viewAs(runs, n.self()));
  if (n.wants(2))
    n.output(counts);
}

void search(Node &n, int sortedAt) {
  n.ignore({"out_int32"});
  const DType type = comparisonType(n);
  Value sorted = n.operand(sortedAt, type), values = n.operand(1 - sortedAt, type);
  if (n.has("sorter"))
    sorted = n.op<GatherElementsOp>(sorted, n.naturalIndices("sorter"), rankOf(sorted) - 1);
  const bool right = n.flag("right");
  n.output(searchSorted(n, sorted, values, n.text("side", "") == "right" || right));
}

void isIn(Node &n) {
  constexpr int64_t kMostCompared = 16;
  n.ignore({"assume_unique"});
  const DType type = comparisonType(n);
  Value x = asNumbers(n, n.operand(0, type)), set = asNumbers(n, n.reshape(n.operand(1, type), -1));
  Value found;
  if (const int64_t size = sizesOf(set)[0]; size > 0 && size <= kMostCompared) {
    found =
        n.reduce<ReduceMaxOp>(n.op<EqualOp>(n.unsqueeze(x, {rankOf(x)}), set), {rankOf(x)}, false);
  } else {
    Value sorted = ascending(n, set, 0).getValues();
    Value keys =
        isFloat(type) ? n.where(isNan(n, sorted), n.scalarLike(x, INFINITY), sorted) : sorted;
    Value place = searchSorted(n, keys, x, false);
    found = n.op<AndOp>(n.op<LessOp>(place, numberOf(n, n.dims(set)[0])),
                        n.op<EqualOp>(n.gather(n.padAxis(sorted, 0, 0, 1), place), x));
  }
  n.output(n.flag("invert") ? n.op<NotOp>(found) : found);
}

/// Sums the weights, or ones, by their places. Those at `count` are dropped.
Value tally(Node &n, Value places, Value weights, Dim count) {
  Value sums = weights ? scatterRows(n, filled(n, dtypeOf(weights), 0, count + 1), places,
                                     n.reshape(weights, -1), Reduction::Add)
                       : countPlaces(n, places, count + 1);
  return n.part(sums, 0, 0, count);
}

void binCount(Node &n) {
  Value x = n.cast(n.naturalIndices(0), DType::I64);
  Value ends = n.concat({n.add(x, 1), n.tensorOf(n.size("minlength", 0))}, 0);
  n.output(tally(n, x, n.has("weights") ? n.operand("weights", n.resultType()) : Value(),
                 n.elements(n.reduce<ReduceMaxOp>(ends, {0}))[0]));
}

/// The range of a histogram: the given one, or else that of the data. An empty one is widened.
std::pair<Value, Value> rangeOf(Node &n, Value list, std::optional<std::pair<double, double>> given,
                                double margin) {
  Value low = given ? n.scalarLike(list, given->first) : n.reduce<ReduceMinOp>(list, {0}, false),
        high = given ? n.scalarLike(list, given->second) : n.reduce<ReduceMaxOp>(list, {0}, false);
  Value isEmpty = numberOf(n, given ? 0 : equal(n.dims(list)[0], 0), DType::Bool);
  low = n.where(isEmpty, n.scalarLike(low, 0), low);
  high = n.where(isEmpty, n.scalarLike(low, 1), high);
  n.require(isBelow(n, n.sub(high, low), INFINITY), "the range of a histogram must be finite");
  Value extra = n.mul(n.cast(n.op<EqualOp>(low, high), dtypeOf(list)), margin);
  return {n.sub(low, extra), n.add(high, extra)};
}

Value liesWithin(Node &n, Value x, Value low, Value high) {
  Value isAbove = n.op<LessEqualOp>(low, x);
  return n.op<AndOp>(isAbove, n.op<LessEqualOp>(x, high));
}

void evenHistogram(Node &n) {
  Value x = n.reshape(n.operand(0, n.resultType() == DType::F32 ? DType::F32 : DType::F64), -1);
  const std::pair given(n.real("min", 0), n.real("max", 0));
  auto [low, high] =
      rangeOf(n, x, given.first == given.second ? std::nullopt : std::optional(given), 1);
  const Dim bins = n.size("bins", 100);
  Value places = n.div(n.mul(n.sub(x, low), numberOf(n, bins, dtypeOf(x))), n.sub(high, low));
  places = n.op<MinOp>(n.cast(places, DType::I64), numberOf(n, bins - 1));
  n.output(tally(n, n.where(liesWithin(n, x, low, high), places, numberOf(n, bins)), {}, bins));
}

Value binEdges(Node &n, Value list, const Argument &bins, size_t axis) {
  if (bins.kind == Argument::Tensor)
    return n.valueOf(bins);
  const std::vector<Argument> &range = n.argument("range").items;
  auto [low, high] =
      rangeOf(n, list,
              range.size() < 2 * axis + 2
                  ? std::nullopt
                  : std::optional(std::pair(range[2 * axis].real, range[2 * axis + 1].real)),
              0.5);
  Value shares = n.cast(n.indices(Dim(bins.integer) + 1), DType::F64);
  shares = n.div(shares, n.scalarLike(shares, double(bins.integer)));
  low = n.cast(low, DType::F64);
  return n.cast(n.add(low, n.mul(shares, n.sub(n.cast(high, DType::F64), low))), dtypeOf(list));
}

/// The points have one coordinate for each of the bins' descriptions.
void histogram(Node &n, ArrayRef<Argument> bins) {
  Value points = n.reshape(n.self(), {-1, int64_t(bins.size())});
  Value places = n.scalar(DType::I64, 0), isInside = n.scalar(DType::Bool, 1),
        volumes = n.scalarLike(points, 1);
  SmallVector<Value> allEdges;
  DimList sizes;
  for (auto [axis, own] : llvm::enumerate(bins)) {
    Value x = column(n, points, int64_t(axis)), edges = binEdges(n, x, own, axis);
    allEdges.push_back(edges);
    sizes.push_back(n.dims(edges)[0] - 1);
    places = n.add(n.mul(places, numberOf(n, sizes.back())),
                   searchSorted(n, n.slice(edges, 0, 1, -1), x, true));
    isInside = n.op<AndOp>(
        isInside, liesWithin(n, x, n.slice(edges, 0, 0, 1), n.slice(edges, 0, -1, INT64_MAX)));
    volumes = n.mul(n.unsqueeze(volumes, {rankOf(volumes)}),
                    n.sub(n.slice(edges, 0, 1, INT64_MAX), n.slice(edges, 0, 0, -1)));
  }
  const Dim count = n.productOf(sizes);
  Value sums = tally(n, n.where(isInside, places, numberOf(n, count)), n.optional("weight"), count);
  sums = n.cast(sums, n.resultType());
  n.output(n.flag("density")
               ? n.div(n.view(n.div(sums, n.reduce<ReduceSumOp>(sums, {0})), sizes), volumes)
               : n.view(sums, sizes));
  for (Value edges : allEdges)
    n.output(edges);
}

void nonZeroStatic(Node &n) {
  const Dim size = n.size("size");
  Value found = n.permute(n.op<NonZeroOp>(n.self()), {1, 0});
  Value filler = n.ints(n.integer("fill_value", -1), DType::I64, Shape());
  n.output(n.part(n.padAxis(found, 0, 0, size, filler), 0, 0, size));
}

} // namespace

void addSearchOps(Handlers &ops) {
  addAten(ops, {"argwhere", "nonzero"},
          [](Node &n) { n.output(n.permute(n.op<NonZeroOp>(n.self()), {1, 0})); });
  addAten(ops, {"bincount"}, binCount);
  addAten(ops, {"bucketize"}, [](Node &n) { search(n, 1); });
  addAten(ops, {"cummax"}, [](Node &n) { cumulateBest(n, true); });
  addAten(ops, {"cummin"}, [](Node &n) { cumulateBest(n, false); });
  addAten(ops, {"histc"}, evenHistogram);
  addAten(ops, {"histogram"}, [](Node &n) {
    histogram(n, n.has("bins") ? n.argument("bins") : Argument{Argument::Int, 100});
  });
  addAten(ops, {"histogramdd"}, [](Node &n) {
    const Argument &bins = n.argument("bins");
    histogram(n, bins.kind == Argument::List ? bins.items : std::vector(n.numOutputs() - 1, bins));
  });
  addAten(ops, {"isin"}, isIn);
  addAten(ops, {"kthvalue"}, kthValue);
  addAten(ops, {"median"}, [](Node &n) { median(n, false); });
  addAten(ops, {"mode"}, mode);
  addAten(ops, {"nanmedian"}, [](Node &n) { median(n, true); });
  addAten(ops, {"nonzero_numpy"}, outputCoordinates);
  addAten(ops, {"nonzero_static"}, nonZeroStatic);
  addAten(ops, {"searchsorted"}, [](Node &n) { search(n, 0); });
  addAten(ops, {"_unique", "_unique2", "unique_dim"}, [](Node &n) { unique(n, false); });
  addAten(ops, {"unique_consecutive", "unique_dim_consecutive"}, [](Node &n) { unique(n, true); });
}

void outputCoordinates(Node &n) {
  Value found = n.op<NonZeroOp>(n.atLeastList(0));
  for (size_t axis = 0; axis < n.numOutputs(); ++axis)
    n.output(n.gather(found, numberOf(n, int64_t(axis))));
}

} // namespace mlir::model::torch
