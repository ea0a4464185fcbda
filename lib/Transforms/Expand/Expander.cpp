#include "model-mlir/Transforms/Expander.h"
#include "model-mlir/Transforms/FoldConstants.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {

void Expander::run(FunctionOpInterface function, Rule rule, Refusal onRefusal) {
  ShapeAnalysis analysis(function, {.learn = false});
  IRRewriter rewriter(function.getContext());
  SmallVector<Operation *> pending = undelegatedOps(function);
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!defOf(op) || op->use_empty())
      continue;
    rewriter.setInsertionPoint(op);
    Expander b(rewriter, op->getLoc(), analysis, onRefusal);
    const Values results = rule(b, op);
    if (b.hasPlaceholder)
      onRefusal(op, "its sizes are too complex to compute with");
    if (results.empty() || b.hasPlaceholder)
      continue;
    for (auto [old, result] : llvm::zip_equal(op->getResults(), results)) {
      analysis.transfer(old, result);
      replaceValue(rewriter, old, result);
    }
    analysis.forget(op);
    rewriter.eraseOp(op);
    llvm::append_range(pending, llvm::reverse(b.made));
  }
  eraseDeadOps(function);
}

void Expander::accept(Operation *op, const Status &status) {
  if (!status.ok())
    return;
  for (Value result : op->getResults())
    result.setType(analysis.refinedType(result));
  made.push_back(op);
}

Value Expander::resultOf(Operation *op) {
  if (folding == Folding::Never || made.empty() || made.back() != op || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperands(), isConstant))
    return op->getResult(0);
  constexpr size_t kFreeGrowth = 65536;
  size_t limit = folding == Folding::Always ? SIZE_MAX / 4 : 0;
  for (Value operand : op->getOperands())
    limit += product(sizesOf(operand)) * byteWidth(dtypeOf(operand));
  auto folded = evaluateOnConstants(op, OpInfo(op).operands, std::max(limit, kFreeGrowth));
  if (!folded)
    return op->getResult(0);
  analysis.forget(op);
  made.pop_back_val()->erase();
  return constant(folded->front());
}

Value Expander::placeholder(const Shape &shape) {
  hasPlaceholder = true;
  return CustomOp::create(builder, location, tensorType(context(), DType::I64, shape),
                          "placeholder", ValueRange(), builder.getDictionaryAttr({}))
      .getResult(0);
}

Value Expander::sizes(ArrayRef<Dim> list) {
  return analysis.dependsOn(list, {}) ? op<ToShapeOp>(placeholder({int64_t(list.size())}))
                                      : analysis.materialize(*this, list);
}

Value Expander::number(Dim dim, DType type) {
  if (analysis.dependsOn(dim, {}))
    return cast(placeholder({}), type);
  return cast(analysis.materialize(*this, dim, tensorType(context(), DType::I64, {})), type);
}

Value Expander::count(Dim start, Dim end) {
  return op<RangeOp>(number(start), number(end), number(1));
}

Value Expander::view(Value value, Dims to) {
  if (analysis.areEqual(dims(value), to))
    return value;
  // XNNPACK can infer one size, and can be told none at run time.
  if (llvm::count_if(to, std::mem_fn(&Dim::isSymbolic)) != 1 ||
      llvm::any_of(to, [](Dim dim) { return dim.is(0); }))
    return op<ReshapeOp>(value, sizes(to));
  *llvm::find_if(to, std::mem_fn(&Dim::isSymbolic)) = -1;
  return op<ReshapeOp>(value, sizes(to));
}

Value Expander::broadcast(Value value, const Dims &to) {
  return analysis.areEqual(dims(value), to) ? value : op<ExpandOp>(value, sizes(to));
}

Value Expander::cut(Value value, int64_t axis, Dim start, Dim end) {
  if (start.is(0) && analysis.areEqual(end, dims(value)[axis]))
    return value;
  return op<SliceOp>(value, sizes(ArrayRef(start)), sizes(ArrayRef(end)), shape(1), IntList{axis});
}

Value Expander::padded(Value value, const IntList &axes, ArrayRef<Dim> amounts, double fill) {
  if (llvm::all_of(amounts, [](Dim amount) { return amount.is(0); }))
    return value;
  return op<PadOp>(value, sizes(amounts), scalarLike(value, fill), axes);
}

Value Expander::clamped(Value value, double min, double max) {
  return min == -INFINITY && max == INFINITY ? value : clamp(value, min, max);
}

Dims joined(std::initializer_list<Dims> parts) {
  Dims all;
  for (const Dims &part : parts)
    for (Dim dim : part)
      all.push_back(dim);
  return all;
}

Values splitClamp(Expander &b, ClampedOpInterface op) {
  if (!op || !isClamped(op))
    return {};
  Value open = b.rebuild(op, removeClamp);
  return {isFloat(dtypeOf(open)) ? b.clamp(open, op.getMin(), op.getMax()) : open};
}

} // namespace mlir::model
