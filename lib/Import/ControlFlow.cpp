#include "ControlFlow.h"

namespace mlir::model {

Type commonType(Type a, Type b, const char *what) {
  Shape shape = sizesOf(a);
  const Shape other = sizesOf(b);
  if (dtypeOf(a) != dtypeOf(b) || shape.size() != other.size())
    fail(what, " differ in element type or rank: ", nameOf(dtypeOf(a)), Piece::sizes(shape.span()),
         " and ", nameOf(dtypeOf(b)), Piece::sizes(other.span()));
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = shape[axis] == other[axis] ? shape[axis] : kDynamic;
  return tensorType(a.getContext(), dtypeOf(a), shape);
}

Draft::Draft(ImportBuilder &b, TypeRange arguments) : owner(b) {
  region.emplaceBlock().addArguments(arguments,
                                     SmallVector<Location>(arguments.size(), b.location));
}

void Draft::moveTo(Region &target) {
  extend([&] { YieldOp::create(owner.builder, owner.location, yields); });
  target.takeBody(region);
}

SmallVector<Value> branch(ImportBuilder &b, Value condition, Draft &taken, Draft &other) {
  if (dtypeOf(condition) != DType::Bool)
    fail("the condition must be a boolean");
  if (taken.yields.size() != other.yields.size())
    fail("the branches give ", taken.yields.size(), " and ", other.yields.size(), " outputs");
  SmallVector<Type> types;
  for (auto [x, y] : llvm::zip(taken.yields, other.yields))
    types.push_back(commonType(x.getType(), y.getType(), "the branches' outputs"));
  auto op = IfOp::create(b.builder, b.location, types, condition);
  taken.moveTo(op.getThenRegion());
  other.moveTo(op.getElseRegion());
  b.refine(op);
  return op.getResults();
}

SmallVector<Value> branch(ImportBuilder &b, Value condition,
                          function_ref<SmallVector<Value>(bool)> build) {
  // Exporters guard operators that only one rank can take with such conditions, so the branch that
  // is not taken may have no valid types.
  if (std::optional<double> known = b.tryScalar(condition))
    return build(*known != 0);
  Draft taken(b), other(b);
  taken.yields = taken.extend([&] { return build(true); });
  other.yields = other.extend([&] { return build(false); });
  return branch(b, condition, taken, other);
}

SmallVector<Value> repeat(ImportBuilder &b, Value trips, Value condition, ArrayRef<Value> carried,
                          function_ref<SmallVector<Value>(ValueRange)> body) {
  if (dtypeOf(trips) != DType::I64 || dtypeOf(condition) != DType::Bool)
    fail("the count must be an i64, and the condition a boolean");
  SmallVector<Type> arguments = {tensorType(b.context(), DType::I64, {})};
  llvm::append_range(arguments, ValueRange(carried).getTypes());
  // A carried value keeps a static size only if the body gives it back. Each try makes more
  // dynamic.
  while (true) {
    Draft draft(b, arguments);
    draft.yields = draft.extend([&] { return body(draft.region.getArguments()); });
    if (draft.yields.size() < arguments.size() || dtypeOf(draft.yields[0]) != DType::Bool)
      fail("the body must give a condition and each carried value");
    const SmallVector<Type> tried = arguments;
    for (size_t i = 1; i < arguments.size(); ++i)
      arguments[i] =
          commonType(arguments[i], draft.yields[i].getType(), "a carried value and its next one");
    if (arguments != tried)
      continue;
    SmallVector<Type> types(llvm::drop_begin(arguments));
    for (Value item : ArrayRef(draft.yields).drop_front(arguments.size())) {
      if (size_t(rankOf(item)) == kMaxRank)
        fail("a stacked output's rank would be above ", kMaxRank);
      IntList shape = {ShapedType::kDynamic};
      llvm::append_range(shape, cast<ShapedType>(item.getType()).getShape());
      types.push_back(cast<ShapedType>(item.getType()).clone(shape));
    }
    auto op = LoopOp::create(b.builder, b.location, types, trips, condition, carried);
    draft.moveTo(op.getBody());
    b.refine(op);
    return op.getResults();
  }
}

} // namespace mlir::model
