// The dialect's attributes, and its readings of builtin ones.

#include "model-mlir/Dialect/Expressions.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectImplementation.h"

namespace mlir::model {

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

Type toType(MLIRContext *context, Uniform uniform) {
  const Type real = Float32Type::get(context);
  if (!uniform.isQuantized())
    return real;
  return quant::UniformQuantizedType::get(
      uniform.type == DType::I8 ? quant::QuantizationFlags::Signed : 0,
      IntegerType::get(context, 8), real, uniform.scale, uniform.zeroPoint, uniform.lowest(),
      uniform.lowest() + 255);
}

std::optional<ArrayRef<int64_t>> toInts(Attribute attribute) {
  if (auto dense = dyn_cast<DenseI64ArrayAttr>(attribute))
    return dense.asArrayRef();
  auto list = dyn_cast<ArrayAttr>(attribute);
  if (!list)
    return std::nullopt;
  SmallVector<int64_t> elements;
  for (Attribute element : list) {
    auto integer = dyn_cast<IntegerAttr>(element);
    if (!integer || !integer.getType().isSignlessInteger(64))
      return std::nullopt;
    elements.push_back(integer.getInt());
  }
  // The context keeps them.
  return DenseI64ArrayAttr::get(list.getContext(), elements).asArrayRef();
}

std::optional<ZeroRows> toZeroRows(Attribute attribute) {
  if (auto flag = dyn_cast<BoolAttr>(attribute))
    return flag.getValue() ? ZeroRows::Masked : ZeroRows::No;
  return toChoice<ZeroRows>(attribute) == ZeroRows::Nan ? std::optional(ZeroRows::Nan)
                                                        : std::nullopt;
}

Attribute toAttribute(MLIRContext *context, ZeroRows rows) {
  if (rows == ZeroRows::Nan)
    return StringAttr::get(context, spell(rows));
  return BoolAttr::get(context, rows == ZeroRows::Masked);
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

static std::string textOf(VulkanAttr attribute) {
  vulkan::Encoding encoding{attribute.getStorage(), attribute.getHalf(), attribute.getFused()};
  for (int64_t bound : attribute.getBounds())
    encoding.bounds.push_back(bound);
  return encoding.text();
}

Attribute VulkanAttr::parse(AsmParser &parser, Type) {
  StringRef name;
  SmallVector<int64_t> bounds;
  if (parser.parseLess() || parser.parseKeyword(&name))
    return {};
  const bool half = succeeded(parser.parseOptionalKeyword("f16"));
  const bool fused = succeeded(parser.parseOptionalKeyword("fused"));
  if ((succeeded(parser.parseOptionalKeyword("up")) &&
       (parser.parseKeyword("to") ||
        parser.parseDimensionList(bounds, /*allowDynamic=*/false, /*withTrailingX=*/false))) ||
      parser.parseGreater())
    return {};
  Result<vulkan::Encoding> encoding = vulkan::Encoding::parse(name);
  if (encoding.ok() && bounds.size() <= kMaxRank)
    return get(parser.getContext(), encoding->storage, half, fused, bounds);
  parser.emitError(parser.getNameLoc(), encoding.ok()
                                            ? "there are more bounds than a tensor has axes"
                                            : encoding.message());
  return {};
}

void VulkanAttr::print(AsmPrinter &printer) const { printer << "<" << textOf(*this) << ">"; }

LogicalResult VulkanAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                                         function_ref<InFlightDiagnostic()> emitError) const {
  if (getStorage() < vulkan::Storage::Buffer && shape.size() > 4)
    return emitError() << "a texture has at most four dimensions";
  auto fits = [](int64_t size, int64_t bound) {
    return ShapedType::isDynamic(size) || size == bound;
  };
  if (!getBounds().empty() && !llvm::equal(shape, getBounds(), fits))
    return emitError()
           << "there must be a bound for each dimension, and a static one's is its size";
  return success();
}

std::string encodingText(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  const Attribute encoding = tensor ? tensor.getEncoding() : Attribute();
  if (auto storage = dyn_cast_or_null<VulkanAttr>(encoding))
    return textOf(storage);
  return isa_and_nonnull<StringAttr>(encoding) ? cast<StringAttr>(encoding).str() : "";
}

} // namespace mlir::model
