// What ExecuTorch's XNNPACK delegate takes. The passes and the translator all ask here.

#ifndef MODEL_MLIR_PTE_XNNPACKSUPPORT_H
#define MODEL_MLIR_PTE_XNNPACKSUPPORT_H

#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model::pte {

constexpr StringLiteral kXnnpack = "xnnpack";
/// The most tensors that one concatenation joins.
constexpr size_t kMostXnnpackParts = 5;
/// The most inputs and outputs that one delegate has.
constexpr size_t kMostXnnpackArguments = 4096;

/// Whether XNNPACK can compute with a tensor of this type.
bool fitsXnnpack(Value value, bool mayBeBytes = false);
/// Gives null if the delegate takes the operator, and otherwise the reason.
const char *xnnpackRefusal(Operation *op);
/// Whether a delegate may hold the constant that is used here. It frees its constants once it has
/// loaded, so those are only weights that it packs, and parameters that become part of a node.
bool xnnpackCanOwn(OpOperand &use);

/// The operators' names, for the planner. Their checks are those of xnnpackRefusal.
const SupportTable &xnnpackOperators();

} // namespace mlir::model::pte

#endif
