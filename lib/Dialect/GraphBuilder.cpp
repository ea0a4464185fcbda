#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Runtime/Scalars.h"

namespace mlir::model {

IntList iota(int64_t first, int64_t last) {
  return llvm::to_vector(llvm::seq(first, std::max(first, last)));
}

static Attribute toAttribute(Builder &builder, const AttrInit &init) {
  return std::visit(
      llvm::makeVisitor(
          [&](int64_t value) -> Attribute { return builder.getI64IntegerAttr(value); },
          [&](bool value) -> Attribute { return builder.getBoolAttr(value); },
          [&](float value) -> Attribute { return builder.getF32FloatAttr(value); },
          [&](const std::string &value) -> Attribute { return builder.getStringAttr(value); },
          [&](const IntList &value) -> Attribute { return builder.getDenseI64ArrayAttr(value); },
          [](Attribute value) { return value; }),
      init.value);
}

Result<Operation *> GraphBuilder::tryCreate(StringRef name, ArrayRef<Value> operands,
                                            ArrayRef<AttrInit> attrs, Type declared) {
  const OpDef &def = *findOp(name);
  OperationState state(location, ("model." + name).str());
  for (const AttrInit &init : attrs)
    state.attributes.set(init.name, toAttribute(builder, init));
  // The result types depend on the attributes' defaults, which only an operation fills in.
  Operation *probe = Operation::create(state);
  state.attributes = probe->getAttrDictionary();
  probe->destroy();
  MODEL_ASSIGN(types, inferTypes(context(), OpInfo(def, operands, state.attributes), declared));
  state.addTypes(types);
  llvm::copy_if(operands, std::back_inserter(state.operands),
                [](Value operand) { return operand; });
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>()) {
    SmallVector<int32_t> segments(def.operands.size());
    llvm::transform(operands, segments.begin(), [](Value operand) { return operand ? 1 : 0; });
    state.attributes.set("operandSegmentSizes", builder.getDenseI32ArrayAttr(segments));
  }
  return builder.create(state);
}

Operation *GraphBuilder::create(StringRef name, ArrayRef<Value> operands, ArrayRef<AttrInit> attrs,
                                Type declared) {
  Result<Operation *> op = tryCreate(name, operands, attrs, declared);
  if (!op.ok())
    llvm::report_fatal_error("a rewrite at " + Twine(sourceName(location)) + " built an invalid " +
                             name + ": " + op.message());
  return *op;
}

Operation *GraphBuilder::rebuild(Operation *model, ArrayRef<Value> operands,
                                 ArrayRef<AttrInit> changes) {
  Attrs attrs;
  for (NamedAttribute attribute : model->getAttrs())
    attrs.emplace_back(attribute.getName().getValue(), attribute.getValue());
  llvm::append_range(attrs, changes);
  return create(model->getName().stripDialect(), operands, attrs,
                isa<CastOp>(model) ? model->getResult(0).getType() : Type());
}

Value GraphBuilder::constant(ElementsAttr value) {
  return ConstantOp::create(builder, location, value.getType(), value);
}

template <typename T>
static ElementsAttr convertElements(MLIRContext *context, DType type, const Shape &shape,
                                    ArrayRef<T> elements) {
  SmallVector<int64_t> storage(elements.size());
  const Tensor tensor{type, shape, storage.data()};
  for (auto [index, element] : llvm::enumerate(elements))
    storeElement(tensor, int64_t(index), element);
  return copyConstant(tensorType(context, type, shape), {tensor.as<std::byte>(), tensor.bytes()});
}

Value GraphBuilder::constant(DType type, const Shape &shape, ArrayRef<double> elements) {
  return constant(convertElements(context(), type, shape, elements));
}

Value GraphBuilder::ints(ArrayRef<int64_t> elements, DType type, std::optional<Shape> shape) {
  return constant(
      convertElements(context(), type, shape.value_or(Shape{int64_t(elements.size())}), elements));
}

Value GraphBuilder::shape(ArrayRef<int64_t> sizes) {
  return ConstantShapeOp::create(builder, location, ShapeType::get(context(), sizes.size()), sizes);
}

Value GraphBuilder::cast(Value value, DType type) {
  return dtypeOf(value) == type
             ? value
             : create("cast", value, {}, tensorType(context(), type, {}))->getResult(0);
}

Value GraphBuilder::permute(Value value, const IntList &perm) {
  return perm == iota(0, rankOf(value)) ? value : op("permute", value, {{"perm", perm}});
}
Value GraphBuilder::squeeze(Value value, const IntList &axes) {
  return axes.empty() ? value : op("squeeze", value, {{"axes", axes}});
}
Value GraphBuilder::unsqueeze(Value value, const IntList &axes) {
  return axes.empty() ? value : op("unsqueeze", value, {{"axes", axes}});
}

Value GraphBuilder::slice(Value value, int64_t axis, int64_t start, int64_t end, int64_t step) {
  return op("slice", {value, shape(start), shape(end), shape(step)}, {{"axes", IntList{axis}}});
}

void replaceValue(RewriterBase &rewriter, Value old, Value replacement) {
  const Type wanted =
      hasFlexibleUsers(old) ? mostStatic(old.getType(), replacement.getType()) : old.getType();
  if (replacement.getType() != wanted) {
    // A type may be rewritten only on a new value: the sizes in it are checked where it is defined.
    if (Operation *producer = replacement.getDefiningOp();
        defOf(producer) && replacement.use_empty()) {
      rewriter.modifyOpInPlace(producer, [&] { replacement.setType(wanted); });
    } else {
      OpBuilder::InsertionGuard guard(rewriter);
      if (!producer || producer->getBlock() != old.getParentBlock() || !old.getDefiningOp() ||
          producer->isBeforeInBlock(old.getDefiningOp()))
        rewriter.setInsertionPointAfterValue(old);
      else
        rewriter.setInsertionPointAfter(producer);
      replacement = RefineOp::create(rewriter, old.getLoc(), wanted, replacement);
    }
  }
  rewriter.replaceAllUsesWith(old, replacement);
}

LogicalResult replaceOp(RewriterBase &rewriter, Operation *op, Value replacement) {
  replaceValue(rewriter, op->getResult(0), replacement);
  rewriter.eraseOp(op);
  return success();
}

bool hasNoEpilogue(Operation *op) {
  auto activation = op->getAttrOfType<StringAttr>("activation");
  auto isOpen = [&](StringRef name, float bound) {
    auto attribute = op->getAttrOfType<FloatAttr>(name);
    return !attribute || attribute.getValueAsDouble() == bound;
  };
  return (!activation || activation == "none") && isOpen("min", -INFINITY) &&
         isOpen("max", INFINITY);
}

} // namespace mlir::model
