// The operators that combine elements or rows by the indices that they are sent to.

#include "Formulas.h"
#include "Node.h"

namespace mlir::model::torch {
namespace {

/// Sends values, which may be one number, into a target.
using Send = function_ref<Value(Value target, Value values, Reduction)>;

/// `kind` is PyTorch's name for the reduction.
Value combined(Node &n, Value x, Value source, Text kind, bool includesSelf, Send into) {
  const auto reduction = choiceFor<Reduction>("reduce", llvm::StringSwitch<StringRef>(kind)
                                                            .Case("sum", "add")
                                                            .Case("mean", "add")
                                                            .Case("prod", "mul")
                                                            .Case("multiply", "mul")
                                                            .Case("amax", "max")
                                                            .Case("amin", "min")
                                                            .Default(kind));
  // A value that leaves the reduction as it is takes the place of the old ones.
  if (!includesSelf)
    x = into(x,
             reduction == Reduction::Add || reduction == Reduction::Mul
                 ? n.scalarLike(x, reduction == Reduction::Mul)
                 : source,
             Reduction::None);
  Value result = into(x, source, reduction);
  if (kind != "mean")
    return result;
  Value one = n.scalarLike(x, 1),
        counts = into(filled(n, dtypeOf(x), includesSelf, n.dims(x)), one, Reduction::Add);
  counts = n.op<MaxOp>(counts, one);
  return isFloat(dtypeOf(x)) ? n.div(result, counts) : n.op<FloorDivOp>(result, counts);
}

Value combinedRows(Node &n, Value x, Value places, Value rows, Text kind, bool includesSelf) {
  return combined(n, x, rows, kind, includesSelf, [&](Value target, Value values, Reduction how) {
    return scatterRows(n, target, places, values == rows ? rows : n.expand(values, n.dims(rows)),
                       how);
  });
}

void scatter(Node &n, Text kind) {
  Value x = n.atLeastList(0), places = n.toRank(n.naturalIndices("index"), 1);
  const int64_t axis = n.axis("dim", x);
  Value source = n.operand(n.has("src") ? "src" : "value", dtypeOf(x));
  const bool includesSelf = n.flag("include_self", true);
  // PyTorch does not look at the shape of an empty index.
  if (product(sizesOf(places)) == 0)
    return n.outputSqueezed(x);
  const DimList sizes = n.dims(places);
  for (int64_t i = 0; i < std::min(rankOf(source), rankOf(places)); ++i)
    source = n.part(source, i, 0, sizes[i]);
  n.outputSqueezed(
      combined(n, x, source, kind, includesSelf, [&](Value target, Value values, Reduction how) {
        return n.op<ScatterElementsOp>(target, places, n.expand(values, sizes), axis, how);
      }));
}

void indexReduce(Node &n, Text kind) {
  Value x = n.atLeastList(0), source = n.atLeastList("source");
  const int64_t axis = n.axis("dim", x);
  source = n.has("alpha") ? n.mul(source, n.operand("alpha", dtypeOf(x))) : source;
  Value places = n.toRank(n.naturalIndices("index"), 1), rows = n.moveAxis(source, axis, 0);
  rows = combinedRows(n, n.moveAxis(x, axis, 0), places, rows, kind, n.flag("include_self", true));
  n.outputSqueezed(n.moveAxis(rows, 0, axis));
}

void put(Node &n) {
  Value x = n.self(), places = n.reshape(n.tensor("index"), -1);
  Value values = n.reshape(n.tensor("source"), -1);
  n.output(n.viewAs(scatterRows(n, n.reshape(x, -1), places, values,
                                n.flag("accumulate") ? Reduction::Add : Reduction::None),
                    x));
}

void embeddingBag(Node &n) {
  n.ignore({"scale_grad_by_freq", "sparse"});
  Value table = n.self(), ids = n.naturalIndices("indices"), offsets = n.naturalIndices("offsets");
  if (rankOf(table) != 2 || rankOf(ids) != 1 || rankOf(offsets) != 1)
    fail("the table must be a matrix, and the indices and the offsets lists");
  n.require(isEqual(n, n.slice(offsets, 0, 0, 1), 0), "the first offset must be 0");
  const Dim bags = n.dims(offsets)[0] - int64_t(n.flag("include_last_offset"));
  Value rows = n.gather(table, ids), places = n.add(countStarts(n, offsets, n.dims(ids)[0]), -1);
  if (n.has("per_sample_weights"))
    rows = n.mul(rows, n.unsqueeze(n.tensor("per_sample_weights"), {1}));
  // Padding goes to one more bag. Only the public operator counts a negative index from the end.
  if (n.has("padding_idx")) {
    const Dim given = n.size("padding_idx");
    const bool wraps = less(given, 0).is(1) && n.def.target.find("._embedding") == Text::npos;
    Value padding = numberOf(n, wraps ? given + n.dims(table)[0] : given, dtypeOf(ids));
    places = n.where(n.op<EqualOp>(ids, padding), numberOf(n, bags), places);
  }
  const Text kind = std::array{"sum", "mean", "amax"}[n.axisIn(n.integer("mode", 0), 3)];
  Value zeros = filled(n, dtypeOf(table), 0, {bags + 1, n.dims(table)[1]});
  n.output(n.part(combinedRows(n, zeros, places, rows, kind, kind == "sum"), 0, 0, bags));
}

void renormEmbedding(Node &n) {
  Value table = n.self(), ids = n.reshape(n.tensor("indices"), -1), rows = n.gather(table, ids);
  Value norms = vectorNorm(n, rows, n.real("norm_type"), {1}, true),
        most = n.scalarLike(rows, n.real("max_norm"));
  Value scaled = n.mul(rows, n.div(most, n.add(norms, 1e-7)));
  n.output(n.op<PutOp>(table, ids, n.where(n.op<LessOp>(most, norms), scaled, rows), /*axis=*/0));
}

void segmentReduce(Node &n) {
  n.ignore({"unsafe"});
  Value x = n.self(), bounds = n.operand(n.has("offsets") ? "offsets" : "lengths", DType::I64);
  const int64_t axis = n.axisIn(n.integer("axis", 0), rankOf(x));
  if (rankOf(bounds) != axis + 1)
    fail("the axis must be the last one of the lengths or the offsets");
  if (!n.has("offsets"))
    bounds = n.op<CumulateOp>(n.padAxis(bounds, axis, 1, 0), n.shape(axis), ScanKind::Sum);
  DimList sizes = n.dims(x);
  // What lies before the first segment or after the last has a segment of its own.
  Value places = n.expand(n.indices(sizes[axis]), ArrayRef(sizes).take_front(axis + 1));
  const IntList trailing = iota(axis + 1, rankOf(x));
  places = n.expand(n.unsqueeze(searchSorted(n, bounds, places, true), trailing), sizes);
  sizes[axis] = n.dims(bounds).back() + 1;
  const Text kind = n.text("reduce", "");
  const double start = n.real("initial", kind == "max"   ? -INFINITY
                                         : kind == "min" ? INFINITY
                                                         : double(kind == "prod"));
  Value result = combined(n, filled(n, dtypeOf(x), start, sizes), x, kind == "mean" ? "sum" : kind,
                          true, [&](Value target, Value values, Reduction how) {
                            return n.op<ScatterElementsOp>(target, places, values, axis, how);
                          });
  result = n.slice(result, axis, 1, -1);
  if (kind != "mean")
    return n.output(result);
  Value lengths = n.sub(n.slice(bounds, axis, 1, INT64_MAX), n.slice(bounds, axis, 0, -1));
  lengths = n.op<MaxOp>(lengths, n.scalarLike(lengths, n.has("initial")));
  n.output(n.div(result, n.cast(n.unsqueeze(lengths, trailing), dtypeOf(x))));
}

} // namespace

void addScatterOps(Handlers &ops) {
  addAten(ops, {"embedding_bag", "_embedding_bag", "_embedding_bag_forward_only"}, embeddingBag);
  addAten(ops, {"embedding_renorm"}, renormEmbedding);
  addAten(ops, {"index_add", "index_reduce"},
          [](Node &n) { indexReduce(n, n.text("reduce", "add")); });
  addAten(ops, {"put"}, put);
  addAten(ops, {"scatter", "scatter_reduce"},
          [](Node &n) { scatter(n, n.text("reduce", "none")); });
  addAten(ops, {"scatter_add"}, [](Node &n) { scatter(n, "add"); });
  addAten(ops, {"segment_reduce"}, segmentReduce);
}

} // namespace mlir::model::torch
