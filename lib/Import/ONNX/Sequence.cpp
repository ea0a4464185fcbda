#include "Sequence.h"
#include "ControlFlow.h"

#include <numeric>

namespace mlir::model::onnx {

/// Zeros that stand where there is no value. They are empty along each dynamic axis.
static Value filler(ImportBuilder &b, Type type, DimList sizes = {}) {
  for (int64_t size : sizesOf(type))
    sizes.push_back(size == kDynamic ? 0 : size);
  return b.expand(b.scalar(dtypeOf(type), 0), sizes);
}

static Type sharedType(Type a, Type b) {
  return a ? commonType(a, b, "the tensors of a sequence that only a run can index") : b;
}

Stack Stack::of(Value data) {
  return {
      data, {}, tensorType(data.getContext(), dtypeOf(data), sizesOf(data).slice(1, rankOf(data)))};
}

Value Stack::sizesOrAll(ImportBuilder &b) const {
  const DimList all = b.dims(data);
  return sizes ? sizes
               : b.expand(b.tensorOf(ArrayRef(all).drop_front()), {all[0], rankOf(data) - 1});
}

Stack Stack::join(ImportBuilder &b, ArrayRef<Stack> parts, Type element) {
  auto data = llvm::map_to_vector(parts, [](const Stack &part) { return part.data; });
  if (isStatic(sizesOf(element)))
    return {b.concat(data, 0), {}, element};
  auto rooms = llvm::map_to_vector(
      data, [&](Value part) { return b.unsqueeze(b.tensorOf(b.dims(part)), {0}); });
  const DimList most = b.elements(b.reduce<ReduceMaxOp>(b.concat(rooms, 0), {0}, false));
  for (Value &part : data)
    for (int64_t axis = 1; axis < rankOf(part); ++axis)
      if (sizesOf(element)[axis - 1] == kDynamic)
        part = b.padAxis(part, axis, 0, most[axis] - b.dims(part)[axis]);
  auto sizes = llvm::map_to_vector(parts, [&](const Stack &part) { return part.sizesOrAll(b); });
  return {b.concat(data, 0), b.concat(sizes, 0), element};
}

Value Stack::at(ImportBuilder &b, Value index) const {
  Value tensor = b.gather(data, index);
  if (!sizes)
    return tensor;
  for (auto [axis, size] : llvm::enumerate(b.elements(b.gather(sizes, index))))
    if (sizesOf(element)[axis] == kDynamic)
      tensor = b.part(tensor, int64_t(axis), 0, size);
  return tensor;
}

Stack Stack::select(ImportBuilder &b, Value indices) const {
  return {b.gather(data, indices), sizes ? b.gather(sizes, indices) : sizes, element};
}

Dim Sequence::length(ImportBuilder &b) const {
  return (head ? b.dims(head->data)[0] : 0) + int64_t(tail.size());
}

Type Sequence::elementType(Type other) const {
  other = head ? sharedType(other, head->element) : other;
  for (Value tensor : tail)
    other = sharedType(other, tensor.getType());
  return other;
}

Stack Sequence::stacked(ImportBuilder &b, ShapeAnalysis &analysis) {
  if (isEmpty())
    fail("the sequence is empty");
  if (whole || tail.empty())
    return whole ? *whole : *head;
  const OpBuilder::InsertionGuard guard(b.builder);
  b.builder.setInsertionPointToEnd(home);
  const Type element = elementType();
  auto rows = llvm::map_to_vector(tail, [&](Value tensor) { return b.unsqueeze(tensor, {0}); });
  if (llvm::all_of(tail, [&](Value tensor) { return analysis.haveEqualShapes(tensor, tail[0]); }))
    rows = {b.concat(rows, 0)};
  SmallVector<Stack> parts = llvm::map_to_vector(rows, Stack::of);
  if (head)
    parts.insert(parts.begin(), *head);
  return *(whole = parts.size() == 1 ? parts[0] : Stack::join(b, parts, element));
}

bool Form::admit(const Item &item) {
  if (item.rankVaries)
    fail("a rank depends on data");
  const Form before = *this;
  isOptional |= bool(item.isPresent);
  if (kind != Nothing && (kind == Tensor ? bool(item.sequence) : bool(item.tensor)))
    fail("a value is a tensor in one place, and a sequence in another");
  if (item.tensor && kind == Nothing) {
    kind = Tensor;
    types = {item.tensor.getType()};
  } else if (item.sequence) {
    const TypeRange listed = ValueRange(item.sequence->tail).getTypes();
    if (kind == Nothing && !item.sequence->head) {
      kind = List;
      types = llvm::to_vector(listed);
    } else if (kind != List || item.sequence->head || !llvm::equal(types, listed, haveOneRank)) {
      kind = Stacked;
      types = {item.sequence->elementType(
          std::accumulate(types.begin(), types.end(), Type(), sharedType))};
    }
  }
  return kind != before.kind || isOptional != before.isOptional || types != before.types;
}

void Form::flatten(ImportBuilder &b, ShapeAnalysis &analysis, const Item &item,
                   SmallVector<Value> &values) const {
  if (isOptional && kind != Nothing)
    values.push_back(item.isPresent ? item.isPresent : b.scalar(DType::Bool, 1));
  if (kind == Stacked) {
    const Stack stack = item.sequence && !item.sequence->isEmpty()
                            ? item.sequence->stacked(b, analysis)
                            : Stack::of(filler(b, types[0], {0}));
    values.push_back(stack.data);
    if (!isStatic(sizesOf(types[0])))
      values.push_back(stack.sizesOrAll(b));
  } else if (item.tensor || item.sequence) {
    llvm::append_range(values, item.tensor ? ArrayRef(item.tensor) : item.sequence->tail);
  } else {
    for (Type type : types)
      values.push_back(filler(b, type));
  }
}

Item Form::restore(ImportBuilder &b, ArrayRef<Value> &values) const {
  auto take = [&](size_t count) {
    return std::exchange(values, values.drop_front(count)).take_front(count);
  };
  const Value isPresent = !isOptional       ? Value()
                          : kind == Nothing ? b.scalar(DType::Bool, 0)
                                            : take(1)[0];
  Item item;
  if (kind == Tensor)
    item = take(1)[0];
  else if (kind == List)
    item = Sequence(b, std::nullopt, take(types.size()));
  else if (kind == Stacked)
    item = Sequence(
        b, Stack{take(1)[0], isStatic(sizesOf(types[0])) ? Value() : take(1)[0], types[0]});
  item.isPresent = isPresent;
  return item;
}

} // namespace mlir::model::onnx
