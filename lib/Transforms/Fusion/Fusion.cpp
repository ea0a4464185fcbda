#include "Fusion.h"

namespace mlir::model {

Value peelScale(Value value, double &coefficient) {
  for (Value inner;; value = inner) {
    auto peel = [&](Value rest, Value constant) {
      std::optional<double> scale = scalarBeside(constant, rest);
      if (!scale || !std::isnormal(*scale))
        return false;
      coefficient *= value.getDefiningOp<DivOp>() ? 1 / *scale : *scale;
      inner = rest;
      return true;
    };
    auto div = value.getDefiningOp<DivOp>();
    if (div ? !peel(div.getLhs(), div.getRhs()) : !matchEitherOrder<MulOp>(value, peel))
      return value;
  }
}

Value withoutAddend(Value value, double addend) {
  Value found;
  matchEitherOrder<AddOp>(value, [&](Value rest, Value constant) {
    found = scalarBeside(constant, rest) == addend ? rest : Value();
    return bool(found);
  });
  return found;
}

Value mergeHeads(GraphBuilder &b, ShapeAnalysis &analysis, Value value, int64_t headAxis) {
  const Dims dims = analysis.shapeOf(value);
  Value sizes = analysis.materialize(b, {dims[0], dims[3 - headAxis], dims[headAxis] * dims[3]});
  return b.op<ReshapeOp>(headAxis == 1 ? b.permute(value, {0, 2, 1, 3}) : value, sizes);
}

Value splitHeads(GraphBuilder &b, ShapeAnalysis &analysis, Value value, int64_t heads,
                 int64_t headAxis) {
  const Dims dims = analysis.shapeOf(value);
  Value split = b.op<ReshapeOp>(
      value, analysis.materialize(b, {dims[0], dims[1], heads, floorDiv(dims[2], heads)}));
  return headAxis == 1 ? b.permute(split, {0, 2, 1, 3}) : split;
}

Value unmergedHeads(ShapeAnalysis &analysis, Value merged, int64_t heads) {
  auto reshape = merged.getDefiningOp<ReshapeOp>();
  if (!reshape || rankOf(reshape.getInput()) != 4)
    return {};
  Value source = reshape.getInput();
  // A single head moves without a permute.
  if (auto permute = source.getDefiningOp<PermuteOp>();
      permute && permute.getPerm() == ArrayRef<int64_t>{0, 2, 1, 3})
    source = permute.getInput();
  else if (heads != 1)
    return {};
  const Dims dims = analysis.shapeOf(source);
  return dims[1].is(heads) &&
                 analysis.areEqual(analysis.shapeOf(merged), {dims[0], dims[2], dims[3] * heads})
             ? source
             : Value();
}

} // namespace mlir::model
