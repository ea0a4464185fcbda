#include "Expand/Expander.h"
#include "model-mlir/Transforms/Utilities.h"

namespace mlir::model::pte {

void Expander::run(func::FuncOp function, Rule rule) {
  ShapeAnalysis analysis(function, {.learn = false});
  IRRewriter rewriter(function.getContext());
  SmallVector<Operation *> pending = undelegatedOps(function);
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!defOf(op) || isRefused(op) || op->use_empty())
      continue;
    rewriter.setInsertionPoint(op);
    Expander b(rewriter, op->getLoc(), analysis);
    const Values results = rule(b, op);
    if (b.hasPlaceholder)
      refuse(op, "its sizes are too complex to compute with");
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

Operation *Expander::create(StringRef name, ArrayRef<Value> operands, ArrayRef<AttrInit> attrs,
                            Type declared) {
  Operation *op = GraphBuilder::create(name, operands, attrs, declared);
  if (folding != Folding::Never && op->getNumResults() == 1 &&
      llvm::all_of(op->getOperands(), isConstant)) {
    size_t limit = folding == Folding::Always ? SIZE_MAX / 4 : 0;
    for (Value operand : op->getOperands())
      limit += product(sizesOf(operand)) * byteWidth(dtypeOf(operand));
    if (auto folded =
            evaluateOnConstants(op, OpInfo(op).operands, std::max<size_t>(limit, 65536))) {
      op->erase();
      return constant(folded->front()).getDefiningOp();
    }
  }
  for (Value result : op->getResults())
    result.setType(analysis.refinedType(result));
  return made.emplace_back(op);
}

Value Expander::placeholder(const Shape &shape) {
  hasPlaceholder = true;
  return CustomOp::create(builder, location, tensorType(context(), DType::I64, shape),
                          "placeholder", ValueRange(), builder.getDictionaryAttr({}))
      .getResult(0);
}

Value Expander::sizes(ArrayRef<Dim> list) {
  return analysis.dependsOn(list, {}) ? op("to_shape", placeholder({int64_t(list.size())}))
                                      : analysis.materialize(*this, list);
}

Value Expander::number(Dim dim, DType type) {
  if (analysis.dependsOn(dim, {}))
    return cast(placeholder({}), type);
  return cast(analysis.materialize(*this, dim, tensorType(context(), DType::I64, {})), type);
}

Value Expander::count(Dim start, Dim end) {
  return op("range", {number(start), number(end), number(1)});
}

Value Expander::view(Value value, Dims to) {
  if (analysis.areEqual(dims(value), to))
    return value;
  // XNNPACK can infer one size, and can be told none at run time.
  if (llvm::count_if(to, std::mem_fn(&Dim::isSymbolic)) != 1 ||
      llvm::any_of(to, [](Dim dim) { return dim.is(0); }))
    return op("reshape", {value, sizes(to)});
  *llvm::find_if(to, std::mem_fn(&Dim::isSymbolic)) = -1;
  return op("reshape", {value, sizes(to)});
}

Value Expander::broadcast(Value value, const Dims &to) {
  return analysis.areEqual(dims(value), to) ? value : op("expand", {value, sizes(to)});
}

Value Expander::cut(Value value, int64_t axis, Dim start, Dim end) {
  if (start.is(0) && analysis.areEqual(end, dims(value)[axis]))
    return value;
  return op("slice", {value, sizes(ArrayRef(start)), sizes(ArrayRef(end)), shape(1)},
            {{"axes", IntList{axis}}});
}

Value Expander::padded(Value value, const IntList &axes, ArrayRef<Dim> amounts, double fill) {
  if (llvm::all_of(amounts, [](Dim amount) { return amount.is(0); }))
    return value;
  return op("pad", {value, sizes(amounts), scalarLike(value, fill)}, {{"axes", axes}});
}

Value Expander::clamped(Value value, double min, double max) {
  return min == -INFINITY && max == INFINITY ? value
                                             : op("clamp", value, {{"min", min}, {"max", max}});
}

Dims joined(std::initializer_list<Dims> parts) {
  Dims all;
  for (const Dims &part : parts)
    for (Dim dim : part)
      all.push_back(dim);
  return all;
}

Values splitClamp(Expander &b, Operation *op) {
  auto min = op->getAttrOfType<FloatAttr>("min"), max = op->getAttrOfType<FloatAttr>("max");
  if (!min || (min.getValueAsDouble() == -INFINITY && max.getValueAsDouble() == INFINITY))
    return {};
  Value open =
      b.rebuild(op, OpInfo(op).operands, {{"min", -INFINITY}, {"max", INFINITY}})->getResult(0);
  return {isFloat(dtypeOf(open)) ? b.clamped(open, min.getValueAsDouble(), max.getValueAsDouble())
                                 : open};
}

} // namespace mlir::model::pte
