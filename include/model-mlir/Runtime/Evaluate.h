#ifndef MODEL_MLIR_RUNTIME_EVALUATE_H
#define MODEL_MLIR_RUNTIME_EVALUATE_H

#include "model-mlir/Runtime/KernelRegistry.h"

namespace model_mlir {

/// Runs one operator's plain kernel on the calling thread. `outputs` state the results' types and
/// ranks, and receive them. Fails without running if they would take more than `byteLimit`.
Status evaluateOperator(const OpDef &op, const AttrStorage &attrs, std::span<Tensor *const> inputs,
                        std::span<OwnedTensor> outputs, size_t byteLimit);

} // namespace model_mlir

#endif
