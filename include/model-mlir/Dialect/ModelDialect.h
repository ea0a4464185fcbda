// The model dialect, with its types, attributes and operators.

#ifndef MODEL_MLIR_DIALECT_MODELDIALECT_H
#define MODEL_MLIR_DIALECT_MODELDIALECT_H

#include "model-mlir/Format/Files.h"
#include "model-mlir/Ops/OpDef.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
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
/// On a result: the number of the argument that the source model wrote this value to.
constexpr StringLiteral kWritesAttr = "model.writes";
/// On such a result: the source model did not return it.
constexpr StringLiteral kExtraAttr = "model.extra";
/// On a function: a list of AssumeAttr.
constexpr StringLiteral kAssumeAttr = "model.assume";
/// On an operator: why no back end took it.
constexpr StringLiteral kReasonAttr = "model.reason";

/// Signed integers are signless in the IR, and booleans are i1.
std::optional<DType> toDType(Type elementType);
Type toElementType(MLIRContext *context, DType type);
bool isTensorOf(Type type, TypeSet elementTypes);
bool isStateOf(Type type, TypeSet elementTypes);

/// Reads a type attribute that holds f32, or a `!quant.uniform` type of 8 bits over f32.
std::optional<Uniform> toUniform(Attribute attribute);
Attribute toAttribute(MLIRContext *context, Uniform uniform);

LogicalResult verifyShapeRule(Operation *op);

/// Marks the operators that have a row in the operator table, and verifies them by its shape rule.
template <typename Op> struct FollowsShapeRule : OpTrait::TraitBase<Op, FollowsShapeRule> {
  static LogicalResult verifyTrait(Operation *op) { return verifyShapeRule(op); }
};

} // namespace mlir::model

#include "model-mlir/Dialect/ModelDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "model-mlir/Dialect/ModelTypes.h.inc"
#define GET_ATTRDEF_CLASSES
#include "model-mlir/Dialect/ModelAttributes.h.inc"
#define GET_OP_CLASSES
#include "model-mlir/Dialect/ModelOps.h.inc"

#endif
