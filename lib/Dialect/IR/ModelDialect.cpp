#include "Families.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/Patterns.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include "model-mlir/Dialect/ModelDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "model-mlir/Dialect/ModelTypes.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "model-mlir/Dialect/ModelAttributes.cpp.inc"

namespace mlir::model {

namespace {
/// No operator depends on the function that holds it.
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  using DialectInlinerInterface::isLegalToInline;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
};

/// op(arith.constant) -> op(model.constant), and so for any dialect's constants
struct AdoptConstants : OpInterfaceRewritePattern<ShapeRuleOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ShapeRuleOpInterface op, PatternRewriter &rewriter) const override {
    return adoptConstants(rewriter, op)
               ? success()
               : rewriter.notifyMatchFailure(op, "no operand is another dialect's constant");
  }
};

/// A back end has agreed to the operators in its region, and might refuse what they would become.
class OutsideDelegates : public RewritePattern {
public:
  OutsideDelegates(std::unique_ptr<RewritePattern> pattern, OperationName root)
      : RewritePattern(root.getStringRef(), pattern->getBenefit(), pattern->getContext()),
        pattern(std::move(pattern)) {}
  OutsideDelegates(std::unique_ptr<RewritePattern> pattern, TypeID interface)
      : RewritePattern(MatchInterfaceOpTypeTag(), interface, pattern->getBenefit(),
                       pattern->getContext()),
        pattern(std::move(pattern)) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    return isa_and_nonnull<DelegateOp>(op->getParentOp())
               ? rewriter.notifyMatchFailure(op, "it belongs to a back end")
               : pattern->matchAndRewrite(op, rewriter);
  }

private:
  std::unique_ptr<RewritePattern> pattern;
};
} // namespace

void ModelDialect::initialize() {
  addInterfaces<Inliner>();
  addTypes<ShapeType, StateType>();
  addAttributes<AssumeAttr, DimAttr, OperandAttr, VulkanAttr>();
  for (auto *add : {addElementwiseOps, addNeuralOps, addQuantOps, addReduceOps, addShapeOps,
                    addSignalOps, addStateOps, addStructureOps})
    add(*this);
}

void ModelDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  RewritePatternSet all(getContext());
  all.add<AdoptConstants>(getContext(), /*benefit=*/2);
  populateLinearPatterns(all);
  populateComputeShapePatterns(all);
  populateSimplifyPatterns(all);
  for (std::unique_ptr<RewritePattern> &pattern : all.getNativePatterns()) {
    if (const std::optional<OperationName> root = pattern->getRootKind())
      patterns.add<OutsideDelegates>(std::move(pattern), *root);
    else if (const std::optional<TypeID> interface = pattern->getRootInterfaceID())
      patterns.add<OutsideDelegates>(std::move(pattern), *interface);
  }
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
  const StringRef name = attribute.getName();
  const Attribute value = attribute.getValue();
  auto list = dyn_cast<ArrayAttr>(value);
  const bool valid =
      (name == kAssumeAttr && list && llvm::all_of(list, llvm::IsaPred<AssumeAttr>)) ||
      (name == kFixedDimsAttr && isa<DictionaryAttr>(value)) ||
      (name == kKeepSignatureAttr && isa<UnitAttr>(value)) ||
      (name == kReasonAttr && isa<StringAttr>(value));
  return valid ? success()
               : op->emitError() << "unknown or malformed attribute " << attribute.getName();
}

LogicalResult ModelDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                     NamedAttribute attribute) {
  if ((attribute.getName() == kNameAttr && isa<StringAttr>(attribute.getValue())) ||
      ((attribute.getName() == kChannelsLastAttr || attribute.getName() == kComplexAttr) &&
       isa<UnitAttr>(attribute.getValue())))
    return success();
  auto dims = dyn_cast<ArrayAttr>(attribute.getValue());
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (auto elements = dyn_cast<ElementsAttr>(attribute.getValue());
      attribute.getName() == kDefaultAttr && function && elements &&
      isTensorOf(elements.getType(), kAnyType))
    return isTensorOf(function.getArgumentTypes()[index], kAnyType) &&
                   areCompatible(elements.getType(), function.getArgumentTypes()[index])
               ? success()
               : op->emitError() << "the default of argument " << index << " is a "
                                 << elements.getType() << ", which is not its type";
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
