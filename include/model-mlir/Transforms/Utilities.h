// The work of some passes, for other passes and the importers to call.

#ifndef MODEL_MLIR_TRANSFORMS_UTILITIES_H
#define MODEL_MLIR_TRANSFORMS_UTILITIES_H

#include "model-mlir/Analysis/ShapeAnalysis.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::model {

/// Runs an operator on constants. Fails if that is an error, or the results exceed `byteLimit`.
std::optional<SmallVector<ElementsAttr>>
evaluateOnConstants(Operation *op, ArrayRef<Value> operands, size_t byteLimit);
/// Gives true if anything was folded.
bool foldConstants(Operation *root);

/// The work of --fold-shapes. Fails, with an error, on an operator that can never succeed.
LogicalResult foldShapes(func::FuncOp function, bool assumeNonEmpty = false);
/// Makes each compute_shape read the earliest values that have its dimensions, so that reading a
/// dimension is no use of an intermediate value.
void hoistShapeReads(func::FuncOp function);

/// The operations under `root` in order, each after those in its regions, but none that a delegate
/// holds: those belong to their back end.
SmallVector<Operation *> undelegatedOps(Operation *root);
/// Applies patterns outside the delegates until none matches, and fails with an error if that never
/// happens.
LogicalResult applyPatterns(Operation *root, const FrozenRewritePatternSet &patterns,
                            RewriterBase::Listener *listener = nullptr, bool *changed = nullptr);
/// Erases the dialect's operators whose results are unused.
void eraseDeadOps(Operation *root);
/// Calls `transform` on each function with a body, until one fails.
LogicalResult forEachFunction(ModuleOp module, function_ref<LogicalResult(func::FuncOp)> transform);

/// The linears and convolutions that use each constant weight.
llvm::MapVector<Attribute, SmallVector<Operation *>> usersByWeight(ModuleOp module);
/// The work of --split-shared-bias, on the operators that `include` accepts.
void splitSharedBiases(ModuleOp module, function_ref<bool(Operation *)> include);

} // namespace mlir::model

#endif
