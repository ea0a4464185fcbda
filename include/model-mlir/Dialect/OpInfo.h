// An operation as the operator table, the shape rules and the support tables see it.

#ifndef MODEL_MLIR_DIALECT_OPINFO_H
#define MODEL_MLIR_DIALECT_OPINFO_H

#include "model-mlir/Dialect/ModelDialect.h"
#include "model-mlir/Ops/StaticShapes.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace mlir::model {

/// Null unless the operation has a row in the operator table.
const OpDef *defOf(Operation *op);
bool hasFlag(Operation *op, uint8_t flag);

bool isModelType(Type type);
/// A shape value counts as a tensor of i64, and a state as the tensor that it names.
DType dtypeOf(Type type);
inline DType dtypeOf(Value value) { return dtypeOf(value.getType()); }
/// With kDynamic for the sizes that are not static.
Shape sizesOf(Type type);
inline Shape sizesOf(Value value) { return sizesOf(value.getType()); }
inline int64_t rankOf(Value value) { return int64_t(sizesOf(value).size()); }
inline bool isStatic(const Shape &shape) { return !llvm::is_contained(shape, kDynamic); }
RankedTensorType tensorType(MLIRContext *context, DType type, const Shape &shape);

/// Gives `heir` the attributes of other dialects that `old` has and it lacks.
void inheritHostAttributes(Operation *heir, Operation *old);

/// Nothing for an attribute that programs cannot hold.
std::optional<AttrValue> toAttrValue(NamedAttribute attribute);
/// The name of the node or module that an operation came from.
std::string sourceName(Location location);
/// The same with its file and line, if it has both, for an error.
std::string sourcePlace(Location location);

struct OpInfo {
  explicit OpInfo(Operation *op);
  /// The operands are in the table's order.
  OpInfo(const OpDef &def, ArrayRef<Value> operands, ArrayRef<NamedAttribute> attributes);
  /// Of an operation that does not exist yet, from what it would be made of.
  static OpInfo ofParts(OperationName name, ValueRange operands, OpaqueProperties properties,
                        DictionaryAttr attributes = {});

  template <typename Attrs> const Attrs &as() const { return attrs.as<Attrs>(); }
  /// Where one of the operation's operands is in the table's order.
  size_t positionOf(OpOperand &use) const;
  /// Constants count as owned.
  OpUse use() const { return {def, attrs, infos}; }

  const OpDef &def;
  /// In the table's order, with null for an optional operand that was left out.
  SmallVector<Value> operands;
  SmallVector<OperandInfo, 4> infos;
  SmallVector<AttrValue> attrValues;
  AttrStorage attrs;
  Status attrStatus;
};

/// The results' types by the shape rule. `declared` is the first result's type, where the rule
/// needs it.
Result<SmallVector<Type>> inferTypes(MLIRContext *context, const OpInfo &info, Type declared);

/// The type with the static sizes of both.
Type mostStatic(Type a, Type b);
/// Whether every user takes any compatible type in the value's place.
bool hasFlexibleUsers(Value value);

} // namespace mlir::model

#endif
