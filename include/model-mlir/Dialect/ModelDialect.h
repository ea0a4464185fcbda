// The model dialect, with its types, attributes and operators.

#ifndef MODEL_MLIR_DIALECT_MODELDIALECT_H
#define MODEL_MLIR_DIALECT_MODELDIALECT_H

#include "model-mlir/Ops/OpDef.h"
#include "model-mlir/Ops/VulkanStorage.h"
#include "model-mlir/Support/Files.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace mlir::model {

using namespace ::model_mlir; // NOLINT(google-build-using-namespace)

/// The name of a function's argument or result.
constexpr StringLiteral kNameAttr = "model.name";
/// On an argument: a DimAttr for each of its dynamic dimensions.
constexpr StringLiteral kDimsAttr = "model.dims";
/// On an argument or a result: the source model had it channels-last in memory. Only ExecuTorch's
/// tensors have an order of their own.
constexpr StringLiteral kChannelsLastAttr = "model.channels_last";
/// On an argument or a result: its last axis holds the real and the imaginary part.
constexpr StringLiteral kComplexAttr = "model.complex";
/// On an argument: the elements that it has in a call that leaves it out.
constexpr StringLiteral kDefaultAttr = "model.default";
/// On a result: the number of the argument that the source model wrote this value to.
constexpr StringLiteral kWritesAttr = "model.writes";
/// On such a result: the source model did not return it.
constexpr StringLiteral kExtraAttr = "model.extra";
/// On a function: a list of AssumeAttr.
constexpr StringLiteral kAssumeAttr = "model.assume";
/// On a function: no pass changes its type, or assumes more of its arguments than it states.
constexpr StringLiteral kKeepSignatureAttr = "model.keep_signature";
/// On a module: the size of each symbol that --specialize-dims has made static.
constexpr StringLiteral kFixedDimsAttr = "model.fixed_dims";
/// On an operator: why no back end took it.
constexpr StringLiteral kReasonAttr = "model.reason";

/// Signed integers are signless in the IR, and booleans are i1.
std::optional<DType> toDType(Type elementType);
Type toElementType(MLIRContext *context, DType type);
bool isTensorOf(Type type, TypeSet elementTypes);
bool isStateOf(Type type, TypeSet elementTypes);

/// Reads a type attribute that holds f32, or a `!quant.uniform` type of 8 bits over f32.
std::optional<Uniform> toUniform(Attribute attribute);
Type toType(MLIRContext *context, Uniform uniform);

template <typename Choice> std::optional<Choice> toChoice(Attribute attribute) {
  auto text = dyn_cast<StringAttr>(attribute);
  return text ? choiceNamed<Choice>(text.getValue()) : std::nullopt;
}
/// The elements of a dense array of i64, or of a list of such integers.
std::optional<ArrayRef<int64_t>> toInts(Attribute attribute);
std::optional<ZeroRows> toZeroRows(Attribute attribute);
Attribute toAttribute(MLIRContext *context, ZeroRows rows);

/// The name of the global that a state is, or null if only a run knows.
StringAttr globalOf(Value state);

/// A tensor type's encoding as a program holds it, or nothing. An outside back end's is a string.
std::string encodingText(Type type);

// How the operators implement MLIR's interfaces, all from their one shape rule.
LogicalResult verifyShapeRule(Operation *op);
LogicalResult inferByShapeRule(OperationName name, std::optional<Location> location,
                               ValueRange operands, DictionaryAttr attributes,
                               OpaqueProperties properties, SmallVectorImpl<Type> &types);
LogicalResult reifyByShapeRule(Operation *op, OpBuilder &builder,
                               ReifiedRankedShapedTypeDims &shapes);
/// False only if the operator succeeds on all operands of its types.
bool canFail(Operation *op);
/// Whether two types could describe one value.
bool areCompatible(Type a, Type b);
bool areAllCompatible(TypeRange a, TypeRange b);

} // namespace mlir::model

#include "model-mlir/Dialect/ModelDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "model-mlir/Dialect/ModelTypes.h.inc"
#define GET_ATTRDEF_CLASSES
#include "model-mlir/Dialect/ModelAttributes.h.inc"
#include "model-mlir/Dialect/ModelInterfaces.h.inc"
#define GET_OP_CLASSES
#include "model-mlir/Dialect/ModelOps.h.inc"

#endif
