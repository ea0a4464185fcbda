#include "model-mlir/Runtime/KernelRegistry.h"

namespace model_mlir {

const Kernel *&KernelRegistry::slotFor(std::string_view backend, std::string_view op,
                                       uint32_t version, std::optional<DType> key) const {
  std::hash<std::string_view> hashText;
  size_t variant = size_t(version) * 16 + (key ? size_t(*key) + 1 : 0);
  for (size_t at = hashText(op) + 31 * hashText(backend) + variant * 0x9E3779B1;; ++at) {
    const Kernel *&slot = slots[at % slots.size()];
    if (!slot || (slot->op->name == op && slot->op->version == version && slot->key == key &&
                  slot->backendName() == backend))
      return slot;
  }
}

const Kernel *&KernelRegistry::slotFor(const Kernel &kernel) const {
  return slotFor(kernel.backendName(), kernel.op->name, kernel.op->version, kernel.key);
}

static std::string describe(const Kernel &kernel) {
  return join({"kernel ", kernel.backendName(), kernel.backend ? ":" : "", kernel.op->name,
               kernel.key ? " for " : "", kernel.key ? nameOf(*kernel.key) : "", " (",
               kernel.source, ")"});
}

Status KernelRegistry::add(std::span<const Kernel *const> kernels) {
  for (size_t added = 0; added < kernels.size(); ++added) {
    const Kernel &kernel = *kernels[added];
    const Kernel *&slot = slotFor(kernel);
    if (!slot && count + added < capacity()) {
      slot = &kernel;
      continue;
    }
    Status error = slot ? makeError(describe(kernel), " conflicts with ", describe(*slot))
                        : makeError(describe(kernel), " does not fit a registry of ", capacity(),
                                    "; raise MODEL_MLIR_MAX_KERNELS");
    // Emptying slots in reverse order leaves every earlier probe sequence as it was.
    while (added > 0)
      slotFor(*kernels[--added]) = nullptr;
    return error;
  }
  count += kernels.size();
  return {};
}

const Kernel *KernelRegistry::find(std::string_view backend, std::string_view op, uint32_t version,
                                   std::optional<DType> type) const {
  const Kernel *exact = slotFor(backend, op, version, type);
  return exact ? exact : slotFor(backend, op, version, std::nullopt);
}

} // namespace model_mlir
