#include "Experts.h"

namespace mlir::model {
namespace {

constexpr int64_t kMostExperts = 4096;

/// A stack of matrices, behind the casts and transpositions that a model applies to it.
struct Matrices {
  explicit Matrices(Value value) : stored(value) {
    while (Operation *op = stored.getDefiningOp()) {
      auto permute = dyn_cast<PermuteOp>(op);
      IntList swapped = iota(0, rankOf(stored));
      std::swap(swapped.back(), swapped[swapped.size() - 2]);
      if (permute && permute.getPerm() == ArrayRef(swapped))
        isTransposed = !isTransposed;
      else if (isa<CastOp>(op) && isFloat(dtypeOf(op->getOperand(0))) && isFloat(dtypeOf(stored)))
        types.insert(types.begin(), dtypeOf(stored));
      else if (!isa<RefineOp>(op))
        break;
      stored = op->getOperand(0);
    }
  }

  /// The quantized weight whose rows are those of all the matrices, if there is one.
  DequantizeWeightOp quantized() const {
    auto reshape = stored.getDefiningOp<ReshapeOp>();
    auto weight = reshape ? reshape.getInput().getDefiningOp<DequantizeWeightOp>() : nullptr;
    return weight && rankOf(weight) == 2 && sizesOf(weight)[1] == sizesOf(stored).back() ? weight
                                                                                         : nullptr;
  }

  /// As [in, out].
  Value of(ImportBuilder &b, int64_t expert) const {
    const Shape sizes = sizesOf(stored);
    Value matrix;
    if (DequantizeWeightOp weight = quantized()) {
      auto parts = llvm::map_to_vector(weight.getOperands(), [&](Value all) {
        return pieceOf(b, all, expert, {sizes[1], sizesOf(all)[1]});
      });
      matrix = b.rebuildOn(weight, parts);
    } else {
      matrix = pieceOf(b, stored, expert, sizes.slice(1, 3));
    }
    for (DType type : types)
      matrix = b.cast(matrix, type);
    return isTransposed ? b.permute(matrix, {1, 0}) : matrix;
  }

  Value stored;
  bool isTransposed = false;
  /// What it is cast to, in turn.
  SmallVector<DType> types;

private:
  /// One of the equal parts of a value. That of a large constant borrows its bytes.
  Value pieceOf(ImportBuilder &b, Value all, int64_t index, const Shape &shape) const {
    auto constant = all.getDefiningOp<ConstantOp>();
    const StringRef name = constant ? nameOfConstant(constant.getValue()) : "";
    std::optional<ConstantData> data = name.empty() ? std::nullopt : ConstantData::of(all);
    if (!data)
      return rankOf(all) == 3 ? b.gather(all, b.ints(index, DType::I64, Shape()))
                              : b.slice(all, 0, index * shape[0], (index + 1) * shape[0]);
    const size_t bytes = product(shape) * byteWidth(data->type);
    return GraphBuilder(b.builder, all.getLoc())
        .constant(borrowConstant(tensorType(b.context(), data->type, shape),
                                 data->bytes().subspan(index * bytes, bytes), nullptr,
                                 (name + "." + Twine(index)).str()));
  }
};

/// The elements of a list that only a run knows. Reading them all before any is used has the
/// runtime stop to plan once, and not for each.
DimList readAll(ImportBuilder &b, Value list, int64_t count) {
  constexpr int64_t kMostElements = 32;
  DimList all;
  for (int64_t first = 0; first < count; first += kMostElements)
    all.append(b.elements(b.slice(list, 0, first, first + kMostElements)));
  return all;
}

Value multiplyRuns(ImportBuilder &b, Value x, const Matrices &matrices, Value ends) {
  const int64_t experts = b.staticSize(matrices.stored, 0);
  if (experts < 1 || experts > kMostExperts)
    fail("there must be from 1 to ", kMostExperts, " experts, but there are ", experts);
  // Rows that were gathered into their order are taken from their source, and never all held.
  auto sorted = x.getDefiningOp<GatherOp>();
  const bool isGathered = sorted && sorted.getAxis() == 0 && rankOf(sorted.getIndices()) == 1;
  SmallVector<Value> parts;
  Dim start = 0;
  for (auto [expert, end] : llvm::enumerate(readAll(b, ends, experts))) {
    Value rows = b.part(isGathered ? sorted.getIndices() : x, 0, std::exchange(start, end), end);
    rows = isGathered ? b.gather(sorted.getInput(), rows) : rows;
    parts.push_back(b.op<MatmulOp>(rows, matrices.of(b, int64_t(expert))));
  }
  const Dim count = b.dims(x)[0], columns = b.dims(parts[0])[1];
  parts.push_back(b.expand(b.scalarLike(x, 0), {count - minOf(maxOf(start, 0), count), columns}));
  return b.view(b.concat(parts, 0), {count, columns});
}

} // namespace

Value groupedProduct(ImportBuilder &b, Value x, Value weights, Value ends) {
  if (rankOf(x) != 2 || rankOf(weights) != 3 || rankOf(ends) != 1 ||
      sizesOf(ends)[0] != sizesOf(weights)[0])
    fail("it takes a matrix, a stack of matrices and an offset for each of those");
  return multiplyRuns(b, x, Matrices(weights), b.cast(ends, DType::I64));
}

/// `x` has a row for each matrix in `chosen`, or rows that broadcast to them.
static Value routeRows(ImportBuilder &b, Value x, Value chosen, bool isOnLeft) {
  // Smaller matrices are quicker to gather than their rows are to sort.
  constexpr int64_t kLeastElements = 256;
  const int64_t rank = rankOf(chosen), unit = rank - (isOnLeft ? 1 : 2);
  if (rank < 3 || rankOf(x) != rank || sizesOf(x)[unit] != 1 || !contains(kWeightTypes, dtypeOf(x)))
    return {};
  const Matrices outer(chosen);
  auto gather = outer.stored.getDefiningOp<GatherOp>();
  if (!gather || gather.getAxis() != 0 || rankOf(gather.getInput()) != 3)
    return {};
  Matrices matrices(gather.getInput());
  const Shape sizes = sizesOf(matrices.stored);
  if (!(isConstant(matrices.stored) || matrices.quantized()) || sizes[0] < 1 ||
      sizes[0] > kMostExperts || product(sizes, 1) < kLeastElements)
    return {};
  matrices.isTransposed ^= outer.isTransposed != isOnLeft;
  matrices.types.append(outer.types);

  DimList batch = b.dims(x);
  const Dim features = batch[rank - (isOnLeft ? 2 : 1)];
  batch.resize(rank - 2);
  const Dim given = b.productOf(batch);
  // The gather checks the indices, and counts negative ones from the end.
  Value all = b.indices(sizes[0]), ids = b.expand(b.gather(all, gather.getIndices()), batch);
  Value sources = b.expand(b.view(b.indices(given), batch), b.dims(ids));
  batch = b.dims(ids);
  ids = b.flattenFrom(ids, 0);
  const Dim count = b.dims(ids)[0];
  Value order = b.create<TopKOp>(ids, b.shapeOf(count), /*axis=*/0, /*smallest=*/true).getIndices();
  Value ends = b.reduce<ReduceSumOp>(
      b.cast(b.op<LessEqualOp>(ids, b.unsqueeze(all, {1})), DType::I64), {1}, false);
  Value rows = b.gather(b.view(x, {given, features}), b.gather(b.flattenFrom(sources, 0), order));
  Value places = b.op<ScatterElementsOp>(order, order, b.indices(count), /*axis=*/0);
  Value result = b.gather(multiplyRuns(b, rows, matrices, ends), places);
  batch.push_back(b.dims(result)[1]);
  return b.unsqueeze(b.view(result, batch), {unit});
}

Value routedProduct(ImportBuilder &b, Value lhs, Value rhs) {
  Value result = routeRows(b, lhs, rhs, false);
  return result ? result : routeRows(b, rhs, lhs, true);
}

} // namespace mlir::model
