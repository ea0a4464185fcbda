#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/Dialect/Constants.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::model {

const OpDef *defOf(Operation *op) {
  return op && op->hasTrait<FollowsShapeRule>() ? findOp(op->getName().stripDialect()) : nullptr;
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
  } else if (auto integers = dyn_cast<DenseI64ArrayAttr>(held)) {
    value.kind = AttrKind::Ints;
    value.integers = integers.asArrayRef();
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

static SmallVector<Value> tableOperands(Operation *op) {
  auto segments = op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes");
  if (!segments || !op->hasTrait<OpTrait::AttrSizedOperandSegments>())
    return op->getOperands();
  SmallVector<Value> operands;
  unsigned next = 0;
  for (int32_t size : segments.asArrayRef())
    operands.push_back(size ? op->getOperand(next++) : Value());
  return operands;
}

OpInfo::OpInfo(Operation *op) : OpInfo(*defOf(op), tableOperands(op), op->getAttrs()) {}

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

namespace {

class TypeInference : public StaticShapes {
public:
  TypeInference(MLIRContext *context, const OpInfo &info, Type declared)
      : StaticShapes(info.use(), declared ? dtypeOf(declared) : DType::F32,
                     declared ? sizesOf(declared) : Shape()),
        context(context), info(info) {}

  Dim element(size_t operand, size_t index) override {
    std::optional<SmallVector<int64_t>> values = constantInts(info.operands[operand]);
    return values && index < values->size() ? Dim((*values)[index]) : unknown();
  }
  std::optional<double> real(size_t operand, size_t index) override {
    return constantReal(info.operands[operand], index);
  }

  SmallVector<Type> types;

private:
  void setResult(size_t, DType type, const Dims &dims) override {
    Shape shape, known;
    for (Dim dim : dims) {
      shape.push_back(dim.isKnown() ? dim.value() : kDynamic);
      known.push_back(std::max<int64_t>(shape.back(), 1));
    }
    check(byteSize(type, known.span()).has_value(), "the result is too large");
    types.push_back(tensorType(context, type, shape));
  }

  MLIRContext *context;
  const OpInfo &info;
};

} // namespace

Result<SmallVector<Type>> inferTypes(MLIRContext *context, const OpInfo &info, Type declared) {
  if (!info.attrStatus.ok())
    return makeError(info.attrStatus.message());
  TypeInference inference(context, info, declared);
  MODEL_TRY(inference.run(info.def));
  if (&info.def == &ops::kToShape || isa_and_nonnull<ShapeType>(declared))
    inference.types[0] = ShapeType::get(context, product(sizesOf(inference.types[0])));
  return std::move(inference.types);
}

LogicalResult verifyShapeRule(Operation *op) {
  auto isEncoded = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getEncoding();
  };
  if (!isa_and_nonnull<DelegateOp>(op->getParentOp()) &&
      (llvm::any_of(op->getOperandTypes(), isEncoded) ||
       llvm::any_of(op->getResultTypes(), isEncoded)))
    return op->emitOpError("has a tensor with an encoding, which only a model.delegate may hold");
  Result<SmallVector<Type>> types = inferTypes(
      op->getContext(), OpInfo(op), op->getNumResults() ? op->getResult(0).getType() : Type());
  if (!types.ok())
    return op->emitOpError() << StringRef(types.message());
  if (llvm::equal(*types, op->getResultTypes(), areCompatible))
    return success();
  return op->emitOpError() << "gives " << TypeRange(*types) << ", not " << op->getResultTypes();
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
