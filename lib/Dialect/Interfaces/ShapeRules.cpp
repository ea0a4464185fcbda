// Runs the operators' shape rules on types, to verify an operation or to infer its results.

#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model {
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
  if (areAllCompatible(*types, op->getResultTypes()))
    return success();
  return op->emitOpError() << "gives " << TypeRange(*types) << ", not " << op->getResultTypes();
}

LogicalResult inferByShapeRule(OperationName name, std::optional<Location> location,
                               ValueRange operands, DictionaryAttr attributes,
                               OpaqueProperties properties, SmallVectorImpl<Type> &types) {
  Result<SmallVector<Type>> inferred =
      inferTypes(name.getContext(), OpInfo::ofParts(name, operands, properties, attributes), {});
  if (!inferred.ok())
    return emitOptionalError(location, "'", name, "' op ", StringRef(inferred.message()));
  types.append(*inferred);
  return success();
}

} // namespace mlir::model
