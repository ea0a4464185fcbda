// Builds what one TOSA operator stands for.

#ifndef MODEL_MLIR_LIB_CONVERSION_TOSABUILDER_H
#define MODEL_MLIR_LIB_CONVERSION_TOSABUILDER_H

#include "model-mlir/Dialect/GraphBuilder.h"

namespace mlir::model {

/// The attributes whose types only TOSA's large header has.
struct TosaModes {
  bool ignoresNan, isNearest;
};

class TosaBuilder : public GraphBuilder {
public:
  TosaBuilder(OpBuilder &builder, Operation *source, TosaModes modes)
      : GraphBuilder(builder, source->getLoc()), source(source), modes(modes) {}

  /// The replacement of each result. After a failure, what was built must be erased.
  FailureOr<SmallVector<Value>> convert();

  /// Notes a failure, and gives a placeholder, where the operands are invalid.
  Operation *create(StringRef name, ArrayRef<Value> operands, ArrayRef<AttrInit> attrs = {},
                    Type declared = {}) override;

private:
  using Function = function_ref<Value(Value)>;

  /// An operand, as one of our constants if it is constant.
  Value in(unsigned index);
  /// An operand in the result's element type, which may be wider.
  Value widened(unsigned index) { return cast(in(index), dtypeOf(source->getResult(0))); }
  IntList shapeOperand(unsigned index);
  IntList list(StringRef name) const;
  int64_t axis() const { return source->getAttrOfType<IntegerAttr>("axis").getInt(); }
  int64_t staticSize(Value value, int64_t axis);
  Value refuse();

  Value isNumber(Value value) { return op("equal", {value, value}); }
  /// Applies the reduction `extreme`, for which `neutral` stands in for a NaN that is ignored.
  Value withNanMode(Value value, double neutral, Function extreme);
  Attrs window(size_t spatialRank);

  Value convertSingle(StringRef name);
  Value elementwise(StringRef name);
  Value reduction(StringRef name);
  Value layout(StringRef name);
  Value convolution(StringRef name);
  Value pool(StringRef kind, Value value);
  Value resize();
  SmallVector<Value> fourier();

  Operation *source;
  TosaModes modes;
  bool isValid = true;
};

} // namespace mlir::model

#endif // MODEL_MLIR_LIB_CONVERSION_TOSABUILDER_H
