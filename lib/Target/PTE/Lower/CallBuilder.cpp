#include "Lower/CallBuilder.h"

namespace mlir::model::pte {

void CallBuilder::startAt(Operation *op, Operation *place) {
  origin = op;
  rewriter.setInsertionPoint(place ? place : op);
}

Attribute CallBuilder::encode(const Argument &argument, SmallVectorImpl<Value> &operands) {
  auto named = [&](Value value) -> Attribute {
    if (!value)
      return rewriter.getUnitAttr();
    operands.push_back(value);
    return OperandAttr::get(rewriter.getContext(), operands.size() - 1);
  };
  return std::visit(
      llvm::makeVisitor(
          named,
          [&](Dim dim) -> Attribute {
            if (dim.isFault())
              refuse(origin, Twine("a size cannot be computed: ") + dim.describeFault());
            return dim.isSymbolic() ? named(scalars[dim.value()])
                                    : rewriter.getI64IntegerAttr(dim.value());
          },
          [&](bool flag) -> Attribute { return rewriter.getBoolAttr(flag); },
          [&](double number) -> Attribute { return rewriter.getF64FloatAttr(number); },
          [&](const char *text) -> Attribute { return rewriter.getStringAttr(text); },
          [&](const Argument::List &list) -> Attribute {
            SmallVector<Attribute> items;
            for (const Argument &item : list)
              items.push_back(encode(item, operands));
            return rewriter.getArrayAttr(items);
          }),
      argument.held);
}

ValueRange CallBuilder::callAll(StringRef kernel, ArrayRef<Argument> arguments,
                                ArrayRef<Output> outputs) {
  SmallVector<Value> operands;
  const Attribute encoded = encode(Argument::listOf(arguments), operands);
  SmallVector<Type> types;
  SmallVector<Shape> bounds;
  for (const Output &output : outputs) {
    types.push_back(tensorType(rewriter.getContext(), output.type, output.sizes));
    bounds.push_back(output.bounds);
  }
  auto op = CustomOp::create(
      rewriter, origin->getLoc(), types, kernel, operands,
      rewriter.getDictionaryAttr(rewriter.getNamedAttr(kArgumentsOption, encoded)));
  setBounds(op, bounds);
  op->setAttr(kOriginAttr, origin->getName().getIdentifier());
  if (Attribute reason = origin->getAttr(kReasonAttr))
    op->setAttr(kReasonAttr, reason);
  return op.getResults();
}

Dim CallBuilder::callOnce(StringRef kernel, ArrayRef<Argument> arguments, StringRef originName) {
  SmallVector<Value> operands;
  const Attribute encoded = encode(Argument::listOf(arguments), operands);
  operands.resize(2);
  const CallKey key = {rewriter.getInsertionBlock(), findKernel(kernel),
                       encoded.getAsOpaquePointer(), operands[0].getAsOpaquePointer(),
                       operands[1].getAsOpaquePointer()};
  auto [entry, isNew] = calls.try_emplace(key);
  if (isNew) {
    Value result = call(kernel, arguments, {DType::I64, {}, {}});
    result.getDefiningOp()->setAttr(kOriginAttr, rewriter.getStringAttr(originName));
    entry->second = Dim::symbolic(*this, int64_t(scalars.size()));
    scalars.push_back(result);
  }
  return entry->second;
}

Dim CallBuilder::primitive(StringRef name, Dim a, Dim b) {
  return callOnce(("executorch_prim::" + name + ".Scalar").str(), {a, b},
                  ComputeShapeOp::getOperationName());
}

Dim CallBuilder::apply(ExprOp op, Dim a, Dim b, Dim c) {
  if (a.isFault() || b.isFault())
    return a.isFault() ? a : b;
  // Both branches of a select are computed, and a division by 0 would kill the process.
  if ((op == ExprOp::FloorDiv || op == ExprOp::TruncDiv) && b.isSymbolic())
    b = b + equal(b, 0);
  // Conditions are computed as 0 or 1, since the primitive comparisons give booleans.
  switch (op) {
  case ExprOp::Add: return a.is(0) ? b : b.is(0) ? a : primitive("add", a, b);
  case ExprOp::Sub: return b.is(0) ? a : primitive("sub", a, b);
  case ExprOp::Mul: return a.is(1) || b.is(0) ? b : b.is(1) || a.is(0) ? a : primitive("mul", a, b);
  case ExprOp::FloorDiv: return b.is(1) ? a : primitive("floordiv", a, b);
  case ExprOp::CeilDiv: return b.is(1) ? a : 0 - floorDiv(0 - a, b);
  case ExprOp::TruncDiv: return floorDiv(a - primitive("mod", a, b), b);
  case ExprOp::Mod: return a - floorDiv(a, b) * b;
  case ExprOp::Min: return primitive("sym_min", a, b);
  case ExprOp::Max: return primitive("sym_max", a, b);
  case ExprOp::Broadcast:
    if (a.isKnown() || b.isKnown())
      return a.is(1) || (b.isKnown() && !b.is(1)) ? b : a;
    return a.is(b) ? a : select(equal(a, 1), b, a);
  case ExprOp::Equal: return 1 - notEqual(a, b);
  case ExprOp::NotEqual: {
    const Dim below = less(a, b);
    return below + less(b, a);
  }
  case ExprOp::Less: return minOf(b - minOf(a, b), 1);
  case ExprOp::LessEqual: return 1 - less(b, a);
  default: {
    const Dim holds = notEqual(a, 0), chosen = holds * b;
    return chosen + (1 - holds) * c;
  }
  }
}

Dim CallBuilder::sizeOf(Value tensor, size_t axis) {
  const int64_t size = sizesOf(tensor)[axis];
  return size != kDynamic ? size
                          : callOnce("aten::sym_size.int", {tensor, int64_t(axis)},
                                     ComputeShapeOp::getOperationName());
}

Dims CallBuilder::dimsOf(Value tensor) {
  Dims dims;
  for (int64_t axis = 0; axis < rankOf(tensor); ++axis)
    dims.push_back(sizeOf(tensor, axis));
  return dims;
}

Dim CallBuilder::element(Value value, int64_t index) {
  if (std::optional<IntList> constant = constantInts(value))
    return (*constant)[index];
  Operation *producer = value.getDefiningOp();
  if (isa_and_nonnull<ToShapeOp, ToTensorOp>(producer))
    return element(producer->getOperand(0), index);
  if (auto computed = dyn_cast_or_null<ComputeShapeOp>(producer)) {
    std::array<Dim, kMaxExprStack> stack;
    evaluate(
        computed.getCode(),
        [&](size_t leaf) {
          const int64_t axis = computed.getAxes()[leaf];
          return axis < 0 ? element(computed.getOperand(leaf), ~axis)
                          : sizeOf(computed.getOperand(leaf), axis);
        },
        stack);
    return stack[index];
  }
  if (!isa<RankedTensorType>(value.getType()))
    return Dim::fault(Dim::Mismatch);
  if (const int64_t count = product(sizesOf(value)); count > 1) {
    Value list = view(value, Argument::List{count}, {dtypeOf(value), {count}, {count}});
    value = call("aten::slice_copy.Tensor_out", {list, 0, index, index + 1, 1},
                 {dtypeOf(value), {1}, {1}});
  }
  return callOnce("aten::_local_scalar_dense", {value}, ToShapeOp::getOperationName());
}

SmallVector<Dim> CallBuilder::elements(Value value) {
  SmallVector<Dim> all;
  for (int64_t i = 0; i < product(sizesOf(value)); ++i)
    all.push_back(element(value, i));
  return all;
}

Argument CallBuilder::scalar(Value tensor) {
  if (std::optional<double> number = constantScalar(tensor); number && isFloat(dtypeOf(tensor)))
    return *number;
  return element(tensor);
}

} // namespace mlir::model::pte
