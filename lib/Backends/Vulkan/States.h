#ifndef MODEL_MLIR_LIB_BACKENDS_VULKAN_STATES_H
#define MODEL_MLIR_LIB_BACKENDS_VULKAN_STATES_H

#include "Fit.h"

namespace mlir::model {

/// A global lives either on the device or on the host, so its operators stay or go together.
class StatePlaces {
public:
  /// `takes` says whether the back end could have an operator, but for this.
  StatePlaces(ModuleOp module, function_ref<bool(Operation *, Bounds &)> takes);

  /// Why an operator has to stay with its state, or null.
  const char *refusal(Operation *op) const;

private:
  DenseMap<Attribute, const char *> onHost;
};

} // namespace mlir::model

#endif
