// Names the kernels of this build. A static link takes only the kernels that are named here.

#include "model-mlir/Runtime/KernelRegistry.h"

namespace model_mlir {

namespace kernels {
#define KERNEL(backend, op) extern const Kernel backend##_##op;
#include "SelectedKernels.inc"
#undef KERNEL
} // namespace kernels

static constexpr const Kernel *kSelected[] = {
#define KERNEL(backend, op) &kernels::backend##_##op,
#include "SelectedKernels.inc"
#undef KERNEL
    nullptr};
static constexpr size_t kNumSelected = std::size(kSelected) - 1;

#ifndef MODEL_MLIR_MAX_KERNELS
#define MODEL_MLIR_MAX_KERNELS kNumSelected
#endif
static_assert(MODEL_MLIR_MAX_KERNELS >= kNumSelected, "the selected kernels must fit");

KernelRegistry &defaultRegistry() {
  static constinit FixedKernelRegistry<MODEL_MLIR_MAX_KERNELS> registry;
  // The names are distinct and fit, so this cannot fail.
  [[maybe_unused]] static const bool filled = registry.add({kSelected, kNumSelected}).ok();
  return registry;
}

} // namespace model_mlir
