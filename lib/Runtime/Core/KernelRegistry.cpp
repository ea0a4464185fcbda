#include "model-mlir/Runtime/KernelRegistry.h"

namespace model_mlir {

/// A kernel for one type shares its hash with the general one, so the second search is cached.
size_t KernelRegistry::Key::hash() const {
  const std::hash<std::string_view> hashText;
  return hashText(op) + 31 * hashText(backend);
}

KernelRegistry::Slot &KernelRegistry::slotFor(const Key &key) const {
  const size_t hash = key.hash();
  for (size_t at = hash % slots.size();; at = at + 1 == slots.size() ? 0 : at + 1)
    if (Slot &slot = slots[at]; !slot.kernel || (slot.hash == hash && keyOf(*slot.kernel) == key))
      return slot;
}

static std::string describe(const Kernel &kernel) {
  return join({"kernel ", kernel.backendName(), kernel.backend ? ":" : "", kernel.op->name,
               kernel.key ? " for " : "", kernel.key ? nameOf(*kernel.key) : "", " (",
               kernel.source, ")"});
}

Status KernelRegistry::add(std::span<const Kernel *const> kernels) {
  for (size_t added = 0; added < kernels.size(); ++added) {
    const Kernel &kernel = *kernels[added];
    Slot &slot = slotFor(keyOf(kernel));
    if (!slot.kernel && count + added < capacity()) {
      slot = {&kernel, keyOf(kernel).hash()};
      continue;
    }
    Status error = slot.kernel
                       ? makeError(describe(kernel), " conflicts with ", describe(*slot.kernel))
                       : makeError(describe(kernel), " does not fit a registry of ", capacity(),
                                   "; raise MODEL_MLIR_MAX_KERNELS");
    // Emptying slots in reverse order leaves every earlier probe sequence as it was.
    while (added > 0)
      slotFor(keyOf(*kernels[--added])) = {};
    return error;
  }
  count += kernels.size();
  return {};
}

const Kernel *KernelRegistry::find(std::string_view backend, std::string_view op,
                                   std::optional<DType> type) const {
  const Kernel *exact = slotFor({backend, op, type}).kernel;
  return exact ? exact : slotFor({backend, op, std::nullopt}).kernel;
}

} // namespace model_mlir
