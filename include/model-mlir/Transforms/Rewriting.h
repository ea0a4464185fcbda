// How a pass goes over the IR, so that it touches neither a back end's regions nor a host's
// operators.

#ifndef MODEL_MLIR_TRANSFORMS_REWRITING_H
#define MODEL_MLIR_TRANSFORMS_REWRITING_H

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::model {

/// The operations under `root` in order, each after those in its regions, but none that a delegate
/// holds: those belong to their back end.
SmallVector<Operation *> undelegatedOps(Operation *root);
/// Applies patterns outside the delegates until none matches, and fails with an error if that never
/// happens.
LogicalResult applyPatterns(Operation *root, const FrozenRewritePatternSet &patterns,
                            RewriterBase::Listener *listener = nullptr, bool *changed = nullptr);
/// Erases the dialect's operators whose results are unused.
void eraseDeadOps(Operation *root);
/// The outermost function-like operations that have a body. The first call warns of our operators
/// that it thereby skips.
SmallVector<FunctionOpInterface> functionsOf(ModuleOp module);
/// Calls `transform` on each of those, until one fails.
LogicalResult forEachFunction(ModuleOp module,
                              function_ref<LogicalResult(FunctionOpInterface)> transform);

/// Whether a pass may change a function's type: it is a func.func that nothing calls or keeps.
bool ownsSignature(FunctionOpInterface function);

/// Emits a failed status as an error.
LogicalResult check(Location location, const Status &status);

} // namespace mlir::model

#endif
