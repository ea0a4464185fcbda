#include "Quantization.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::model {

static std::string nameAt(Location location) {
  const std::string name = sourceName(location);
  return llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name);
}

static const char *describeInput(Operation *op) {
  auto linear = dyn_cast<QuantizedLinearOp>(op);
  return isa<QuantizedGatherOp>(op)                              ? "indices"
         : dtypeOf(op->getOperand(0)) != DType::F32              ? "static int8"
         : linear && linear.getRounding() == InputRounding::None ? "f32"
                                                                 : "dynamic int8";
}

template <typename Layer> static llvm::json::Object describe(Layer op) {
  int64_t bytes = 0, bits = 8, groupSize = 0;
  for (Value part : std::initializer_list<Value>{op.getWeight(), op.getScale(), op.getZero()})
    bytes += part ? product(sizesOf(part)) * int64_t(byteWidth(dtypeOf(part))) : 0;
  if constexpr (!std::is_same_v<Layer, QuantizedConvOp>) {
    bits = op.getBits();
    groupSize = op.getGroupSize();
  }
  // Nothing is known of the floats behind a weight that arrived quantized.
  llvm::json::Value error = nullptr, originalBytes = nullptr;
  if (auto fused = op->getLoc()->template findInstanceOf<FusedLocWith<DictionaryAttr>>()) {
    if (auto share = fused.getMetadata().template getAs<FloatAttr>(kErrorNote))
      error = share.getValueAsDouble();
    if (auto size = fused.getMetadata().template getAs<IntegerAttr>(kBytesNote))
      originalBytes = size.getInt();
  }
  return llvm::json::Object{{"name", nameAt(op->getLoc())},
                            {"operator", op->getName().getStringRef().str()},
                            {"weight", nameAt(op.getWeight().getLoc())},
                            {"bits", bits},
                            {"group_size", groupSize},
                            {"input", describeInput(op)},
                            {"bytes", bytes},
                            {"original_bytes", std::move(originalBytes)},
                            {"error", std::move(error)}};
}

llvm::json::Array describeQuantization(ModuleOp module) {
  llvm::json::Array layers;
  module.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op).Case<QuantizedLinearOp, QuantizedConvOp, QuantizedGatherOp>(
        [&](auto layer) { layers.push_back(describe(layer)); });
  });
  return layers;
}

} // namespace mlir::model
