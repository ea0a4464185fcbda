#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/Dialect/Constants.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::model {

const OpDef *defOf(Operation *op) {
  auto tabled = dyn_cast_or_null<ShapeRuleOpInterface>(op);
  return tabled ? &tabled.getDef() : nullptr;
}

bool hasFlag(Operation *op, uint8_t flag) {
  const OpDef *def = defOf(op);
  return def && def->has(flag);
}

bool isModelType(Type type) { return isa<ShapeType>(type) || isTensorOf(type, kAnyType); }

bool areCompatible(Type a, Type b) {
  return succeeded(verifyCompatibleShape(a, b)) &&
         getElementTypeOrSelf(a) == getElementTypeOrSelf(b);
}

bool areAllCompatible(TypeRange a, TypeRange b) { return llvm::equal(a, b, areCompatible); }

static Type withoutState(Type type) {
  auto state = dyn_cast<StateType>(type);
  return state ? state.getTensor() : type;
}

DType dtypeOf(Type type) {
  return toDType(getElementTypeOrSelf(withoutState(type))).value_or(DType::I64);
}

Shape sizesOf(Type type) {
  if (auto shape = dyn_cast<ShapeType>(type))
    return {shape.getLength()};
  Shape shape;
  if (auto tensor = dyn_cast<RankedTensorType>(withoutState(type)))
    for (int64_t size : tensor.getShape().take_front(kMaxRank))
      shape.push_back(ShapedType::isDynamic(size) ? kDynamic : size);
  return shape;
}

RankedTensorType tensorType(MLIRContext *context, DType type, const Shape &shape) {
  SmallVector<int64_t> sizes(shape.begin(), shape.end());
  llvm::replace(sizes, kDynamic, ShapedType::kDynamic);
  return RankedTensorType::get(sizes, toElementType(context, type));
}

void inheritHostAttributes(Operation *heir, Operation *old) {
  for (NamedAttribute attribute : old->getDiscardableAttrs()) {
    const auto [dialect, name] = attribute.getName().getValue().split('.');
    // A dialect's notes on its own operations, like those of our passes, describe only `old`.
    const bool isOwn = dialect == old->getName().getDialectNamespace() || dialect == "pte";
    if (!name.empty() && !isOwn && !heir->getDiscardableAttr(attribute.getName()))
      heir->setDiscardableAttr(attribute.getName(), attribute.getValue());
  }
}

std::optional<AttrValue> toAttrValue(NamedAttribute attribute) {
  AttrValue value{attribute.getName().getValue()};
  Attribute held = attribute.getValue();
  if (auto integer = dyn_cast<IntegerAttr>(held);
      integer && integer.getValue().getBitWidth() <= 64) {
    value.integer =
        isa<BoolAttr>(held) ? cast<BoolAttr>(held).getValue() : integer.getValue().getSExtValue();
  } else if (std::optional<Uniform> uniform = toUniform(held)) {
    value.integer = std::bit_cast<int64_t>(*uniform);
  } else if (auto real = dyn_cast<FloatAttr>(held)) {
    value.kind = AttrKind::Float;
    value.real = float(real.getValueAsDouble());
  } else if (auto text = dyn_cast<StringAttr>(held)) {
    value.kind = AttrKind::Text;
    value.text = text.getValue();
  } else if (std::optional<ArrayRef<int64_t>> integers = toInts(held)) {
    value.kind = AttrKind::Ints;
    value.integers = *integers;
  } else if (auto reals = dyn_cast<DenseF32ArrayAttr>(held)) {
    value.kind = AttrKind::Floats;
    value.reals = reals.asArrayRef();
  } else {
    return std::nullopt;
  }
  return value;
}

std::string sourceName(Location location) {
  if (auto name = location->findInstanceOf<NameLoc>())
    return name.getName().str();
  if (auto file = location->findInstanceOf<FileLineColLoc>())
    return join({std::string_view(file.getFilename().getValue()), ":", file.getLine()});
  return "unknown";
}

std::string sourcePlace(Location location) {
  auto name = location->findInstanceOf<NameLoc>();
  auto file = name ? dyn_cast<FileLineColLoc>(name.getChildLoc()) : nullptr;
  return file ? join({sourceName(name), " (", sourceName(file), ")"}) : sourceName(location);
}

/// Puts a null in the place of each optional operand that was left out before a later one.
static SmallVector<Value> tableOperands(ValueRange given, ArrayRef<NamedAttribute> attributes) {
  const NamedAttribute *segments = llvm::find_if(attributes, [](NamedAttribute attribute) {
    return attribute.getName() == LinearOp::getOperandSegmentSizeAttr();
  });
  if (segments == attributes.end())
    return given;
  SmallVector<Value> operands;
  unsigned next = 0;
  for (int32_t size : cast<DenseI32ArrayAttr>(segments->getValue()).asArrayRef())
    operands.push_back(size ? given[next++] : Value());
  return operands;
}

static OpInfo infoOf(OperationName name, ValueRange operands, ArrayRef<NamedAttribute> attributes) {
  return {name.getInterface<ShapeRuleOpInterface>()->getDef(),
          name.hasTrait<OpTrait::AttrSizedOperandSegments>() ? tableOperands(operands, attributes)
                                                             : SmallVector<Value>(operands),
          attributes};
}

OpInfo::OpInfo(Operation *op) : OpInfo(infoOf(op->getName(), op->getOperands(), op->getAttrs())) {}

OpInfo OpInfo::ofParts(OperationName name, ValueRange operands, OpaqueProperties properties,
                       DictionaryAttr attributes) {
  NamedAttrList all;
  name.getInterface<ShapeRuleOpInterface>()->collectAttrs(name, properties, all);
  for (NamedAttribute attribute : attributes ? attributes.getValue() : ArrayRef<NamedAttribute>())
    all.set(attribute.getName(), attribute.getValue());
  return infoOf(name, operands, all);
}

OpInfo::OpInfo(const OpDef &def, ArrayRef<Value> operands, ArrayRef<NamedAttribute> attributes)
    : def(def), operands(operands) {
  for (Value operand : operands)
    infos.push_back(operand
                        ? OperandInfo{true, dtypeOf(operand), sizesOf(operand), isConstant(operand)}
                        : OperandInfo());
  for (NamedAttribute attribute : attributes)
    if (std::optional<AttrValue> value = toAttrValue(attribute);
        value && !attribute.getName().getValue().contains('.'))
      attrValues.push_back(*value);
  attrStatus = attrs.decode(def.attrs, attrValues);
}

size_t OpInfo::positionOf(OpOperand &use) const {
  size_t position = 0;
  for (unsigned before = use.getOperandNumber(); before > 0 || !operands[position]; ++position)
    before -= operands[position] ? 1 : 0;
  return position;
}

Type mostStatic(Type a, Type b) {
  Shape shape = sizesOf(a), other = sizesOf(b);
  if (a == b || !isa<RankedTensorType>(a) || shape.size() != other.size())
    return a;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = shape[axis] == kDynamic ? other[axis] : shape[axis];
  return tensorType(a.getContext(), dtypeOf(a), shape);
}

bool hasFlexibleUsers(Value value) {
  return llvm::all_of(value.getUsers(), [](Operation *user) {
    return isa_and_nonnull<ModelDialect>(user->getDialect());
  });
}

} // namespace mlir::model
