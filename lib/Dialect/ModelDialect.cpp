#include "Families.h"
#include "model-mlir/Dialect/Expressions.h"
#include "model-mlir/Dialect/Patterns.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "model-mlir/Dialect/ModelDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "model-mlir/Dialect/ModelTypes.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "model-mlir/Dialect/ModelAttributes.cpp.inc"

namespace mlir::model {

void ModelDialect::initialize() {
  addTypes<ShapeType, StateType>();
  addAttributes<DimAttr, AssumeAttr>();
  for (auto *add : {addElementwiseOps, addNeuralOps, addQuantOps, addReduceOps, addShapeOps,
                    addSignalOps, addStateOps, addStructureOps})
    add(*this);
}

std::optional<Uniform> toUniform(Attribute attribute) {
  auto held = dyn_cast_or_null<TypeAttr>(attribute);
  if (held && held.getValue().isF32())
    return Uniform();
  auto type = held ? dyn_cast<quant::UniformQuantizedType>(held.getValue()) : nullptr;
  if (!type || !type.getExpressedType().isF32() || type.getStorageTypeIntegralWidth() != 8 ||
      type.hasStorageTypeBounds() || !llvm::isInt<16>(type.getZeroPoint()))
    return std::nullopt;
  const Uniform uniform{float(type.getScale()), int16_t(type.getZeroPoint()),
                        type.isSigned() ? DType::I8 : DType::U8};
  return uniform.isValid() ? std::optional(uniform) : std::nullopt;
}

Attribute toAttribute(MLIRContext *context, Uniform uniform) {
  const Type real = Float32Type::get(context);
  if (!uniform.isQuantized())
    return TypeAttr::get(real);
  return TypeAttr::get(quant::UniformQuantizedType::get(
      uniform.type == DType::I8 ? quant::QuantizationFlags::Signed : 0,
      IntegerType::get(context, 8), real, uniform.scale, uniform.zeroPoint, uniform.lowest(),
      uniform.lowest() + 255));
}

void ModelDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  populateLinearPatterns(patterns);
  populateComputeShapePatterns(patterns);
  populateSimplifyPatterns(patterns);
}

Operation *ModelDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                             Location location) {
  if (auto sizes = dyn_cast<DenseI64ArrayAttr>(value); sizes && isa<ShapeType>(type))
    return ConstantShapeOp::create(builder, location, type, sizes);
  auto elements = dyn_cast<ElementsAttr>(value);
  return elements && elements.getType() == type
             ? ConstantOp::create(builder, location, type, elements)
             : nullptr;
}

LogicalResult ModelDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  auto list = dyn_cast<ArrayAttr>(attribute.getValue());
  bool valid = attribute.getName() == kAssumeAttr
                   ? list && llvm::all_of(list, llvm::IsaPred<AssumeAttr>)
                   : attribute.getName() == kReasonAttr && isa<StringAttr>(attribute.getValue());
  return valid ? success()
               : op->emitError() << "unknown or malformed attribute " << attribute.getName();
}

LogicalResult ModelDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                     NamedAttribute attribute) {
  if ((attribute.getName() == kNameAttr && isa<StringAttr>(attribute.getValue())) ||
      (attribute.getName() == kChannelsLastAttr && isa<UnitAttr>(attribute.getValue())))
    return success();
  auto dims = dyn_cast<ArrayAttr>(attribute.getValue());
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (attribute.getName() != kDimsAttr || !function || !dims ||
      !llvm::all_of(dims, llvm::IsaPred<DimAttr>))
    return op->emitError() << "unknown or malformed attribute " << attribute.getName()
                           << " on argument " << index;
  auto type = dyn_cast<RankedTensorType>(function.getArgumentTypes()[index]);
  if (!type || size_t(type.getNumDynamicDims()) != dims.size())
    return op->emitError() << "argument " << index << " needs one entry of " << kDimsAttr
                           << " for each dynamic dimension, but has " << dims.size();
  return success();
}

LogicalResult DimAttr::verify(function_ref<InFlightDiagnostic()> emitError, StringAttr symbol,
                              int64_t min, int64_t max) {
  return min >= 0 && min <= max
             ? success()
             : emitError() << "dimension " << symbol << " cannot be from " << min << " to " << max;
}

Attribute AssumeAttr::parse(AsmParser &parser, Type) {
  ArrayAttr symbols;
  SmallVector<int64_t> code;
  if (parser.parseLess() || parseExpression(parser, code) || parser.parseKeyword("of") ||
      parser.parseAttribute(symbols) || parser.parseGreater())
    return {};
  if (!llvm::all_of(symbols, llvm::IsaPred<StringAttr>) ||
      !countResults(code, symbols.size()).ok()) {
    parser.emitError(parser.getNameLoc(),
                     "an assumption needs the name of each symbol that it uses");
    return {};
  }
  return get(parser.getContext(), symbols, DenseI64ArrayAttr::get(parser.getContext(), code));
}

void AssumeAttr::print(AsmPrinter &printer) const {
  printer << "<" << printExpressions(getCondition(), numberedLeaf).front() << " of " << getSymbols()
          << ">";
}

Type toElementType(MLIRContext *context, DType type) {
  Builder builder(context);
  switch (type) {
  case DType::F32: return builder.getF32Type();
  case DType::F64: return builder.getF64Type();
  case DType::F16: return builder.getF16Type();
  case DType::BF16: return builder.getBF16Type();
  case DType::Bool: return builder.getI1Type();
  default:
    return IntegerType::get(context, 8 * byteWidth(type),
                            contains(kSignedTypes, type) ? IntegerType::Signless
                                                         : IntegerType::Unsigned);
  }
}

std::optional<DType> toDType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type)) {
    unsigned width = integer.getWidth();
    if (integer.isSignless() && width == 1)
      return DType::Bool;
    if (integer.isSigned() || !llvm::is_contained({8U, 16U, 32U, 64U}, width))
      return std::nullopt;
    return DType(unsigned(integer.isUnsigned() ? DType::U8 : DType::I8) + llvm::Log2_32(width / 8));
  }
  if (type.isF32() || type.isF64())
    return type.isF32() ? DType::F32 : DType::F64;
  return type.isF16() ? DType::F16 : type.isBF16() ? std::optional(DType::BF16) : std::nullopt;
}

bool isStateOf(Type type, TypeSet elementTypes) {
  auto state = dyn_cast<StateType>(type);
  return state && isTensorOf(state.getTensor(), elementTypes) && state.getTensor().hasStaticShape();
}

bool isTensorOf(Type type, TypeSet elementTypes) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  std::optional<DType> element = tensor ? toDType(tensor.getElementType()) : std::nullopt;
  return element && contains(elementTypes, *element) && size_t(tensor.getRank()) <= kMaxRank;
}

} // namespace mlir::model
