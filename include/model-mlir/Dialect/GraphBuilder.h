// Builds operators with the types that their shape rules give.

#ifndef MODEL_MLIR_DIALECT_GRAPHBUILDER_H
#define MODEL_MLIR_DIALECT_GRAPHBUILDER_H

#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

#include <variant>

namespace mlir::model {

using IntList = SmallVector<int64_t>;

/// An attribute written as `{"axis", 1}`.
struct AttrInit {
  template <std::integral T> AttrInit(StringRef name, T number) : name(name) {
    value = std::conditional_t<std::is_same_v<T, bool>, bool, int64_t>(number);
  }
  AttrInit(StringRef name, double number) : name(name), value(float(number)) {}
  AttrInit(StringRef name, const char *text) : name(name), value(std::string(text)) {}
  AttrInit(StringRef name, StringRef text) : name(name), value(text.str()) {}
  AttrInit(StringRef name, IntList list) : name(name), value(std::move(list)) {}
  AttrInit(StringRef name, Attribute attribute) : name(name), value(attribute) {}

  StringRef name;
  std::variant<int64_t, bool, float, std::string, IntList, Attribute> value;
};

using Attrs = SmallVector<AttrInit, 4>;

/// first, first + 1, ..., last - 1
IntList iota(int64_t first, int64_t last);

class GraphBuilder {
public:
  GraphBuilder(OpBuilder &builder, Location location) : builder(builder), location(location) {}
  virtual ~GraphBuilder() = default;

  /// Creates `model.<name>`. A null operand is an optional one left out, and later attributes
  /// replace earlier ones. `declared` is the result's type, for cast and compute_shape.
  Result<Operation *> tryCreate(StringRef name, ArrayRef<Value> operands,
                                ArrayRef<AttrInit> attrs = {}, Type declared = {});
  /// As tryCreate, for operands that are known to be valid.
  virtual Operation *create(StringRef name, ArrayRef<Value> operands, ArrayRef<AttrInit> attrs = {},
                            Type declared = {});
  Value op(StringRef name, ArrayRef<Value> operands, ArrayRef<AttrInit> attrs = {}) {
    return create(name, operands, attrs)->getResult(0);
  }
  /// Another operator like `model`, with these operands and some attributes changed.
  Operation *rebuild(Operation *model, ArrayRef<Value> operands, ArrayRef<AttrInit> changes = {});

  Value constant(ElementsAttr value);
  Value constant(DType type, const Shape &shape, ArrayRef<double> elements);
  Value scalar(DType type, double value) { return constant(type, {}, value); }
  Value scalarLike(Value like, double value) { return scalar(dtypeOf(like), value); }
  Value ints(ArrayRef<int64_t> elements, DType type = DType::I64,
             std::optional<Shape> shape = std::nullopt);
  Value shape(ArrayRef<int64_t> sizes);

  Value add(Value a, Value b) { return op("add", {a, b}); }
  Value sub(Value a, Value b) { return op("sub", {a, b}); }
  Value mul(Value a, Value b) { return op("mul", {a, b}); }
  Value div(Value a, Value b) { return op("div", {a, b}); }
  Value add(Value a, double b) { return add(a, scalarLike(a, b)); }
  Value mul(Value a, double b) { return mul(a, scalarLike(a, b)); }
  Value where(Value condition, Value a, Value b) { return op("where", {condition, a, b}); }

  // These give their input back when they would do nothing.
  Value cast(Value value, DType type);
  Value permute(Value value, const IntList &perm);
  Value squeeze(Value value, const IntList &axes);
  Value unsqueeze(Value value, const IntList &axes);
  /// Adds leading dimensions of 1.
  Value toRank(Value value, int64_t rank) {
    return unsqueeze(value, iota(0, rank - rankOf(value)));
  }

  Value reshape(Value value, ArrayRef<int64_t> sizes) {
    return op("reshape", {value, shape(sizes)});
  }
  Value slice(Value value, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
  Value concat(ArrayRef<Value> values, int64_t axis) {
    return op("concat", values, {{"axis", axis}});
  }

  MLIRContext *context() const { return builder.getContext(); }

  OpBuilder &builder;
  Location location;
};

/// Replaces the uses of `old` with a value of a compatible type, keeping what either type knows
/// and the type that other dialects' operators see.
void replaceValue(RewriterBase &rewriter, Value old, Value replacement);
/// As replaceValue for an operator's one result, and erases the operator.
LogicalResult replaceOp(RewriterBase &rewriter, Operation *op, Value replacement);

/// The operator that defines `value`, if it is an Op and nothing else uses the value's elements.
template <typename Op> Op soleProducer(Value value) {
  auto readsElements = [](OpOperand &use) { return !isa<ComputeShapeOp>(use.getOwner()); };
  auto producer = value.getDefiningOp<Op>();
  return producer && llvm::hasSingleElement(llvm::make_filter_range(value.getUses(), readsElements))
             ? producer
             : Op();
}

/// Whether the operator has neither an activation nor a clamp fused into it.
bool hasNoEpilogue(Operation *op);

} // namespace mlir::model

#endif
