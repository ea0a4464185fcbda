#include "Quantization.h"

namespace mlir::model {

static std::string nameAt(Location location) {
  const std::string name = sourceName(location);
  return llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name);
}

static const char *describeInput(Operation *op) {
  auto linear = dyn_cast<QuantizedLinearOp>(op);
  return isa<QuantizedGatherOp>(op)                 ? "indices"
         : dtypeOf(op->getOperand(0)) != DType::F32 ? "static int8"
         : linear && linear.getRounding() == "none" ? "f32"
                                                    : "dynamic int8";
}

llvm::json::Array describeQuantization(ModuleOp module) {
  llvm::json::Array layers;
  module.walk([&](Operation *op) {
    if (!isa<QuantizedLinearOp, QuantizedConvOp, QuantizedGatherOp>(op))
      return;
    SmallVector<Value> operands = OpInfo(op).operands;
    operands.resize(defOf(op)->operands.size());
    int64_t bytes = 0;
    for (Value part : {operands[1], operands.end()[-2], operands.back()})
      bytes += part ? product(sizesOf(part)) * int64_t(byteWidth(dtypeOf(part))) : 0;
    auto integer = [&](StringRef name, int64_t otherwise) {
      auto attribute = op->getAttrOfType<IntegerAttr>(name);
      return attribute ? attribute.getInt() : otherwise;
    };
    // Nothing is known of the floats behind a weight that arrived quantized.
    llvm::json::Value error = nullptr, originalBytes = nullptr;
    if (auto fused = op->getLoc()->findInstanceOf<FusedLocWith<DictionaryAttr>>()) {
      if (auto share = fused.getMetadata().getAs<FloatAttr>(kErrorNote))
        error = share.getValueAsDouble();
      if (auto size = fused.getMetadata().getAs<IntegerAttr>(kBytesNote))
        originalBytes = size.getInt();
    }
    layers.push_back(llvm::json::Object{{"name", nameAt(op->getLoc())},
                                        {"operator", op->getName().getStringRef().str()},
                                        {"weight", nameAt(operands[1].getLoc())},
                                        {"bits", integer("bits", 8)},
                                        {"group_size", integer("group_size", 0)},
                                        {"input", describeInput(op)},
                                        {"bytes", bytes},
                                        {"original_bytes", std::move(originalBytes)},
                                        {"error", std::move(error)}});
  });
  return layers;
}

} // namespace mlir::model
