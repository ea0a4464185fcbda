#ifndef MODEL_MLIR_RUNTIME_KERNELREGISTRY_H
#define MODEL_MLIR_RUNTIME_KERNELREGISTRY_H

#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir {

/// One flat hash table of kernels, in memory that FixedKernelRegistry supplies. It borrows them.
class KernelRegistry {
public:
  KernelRegistry(const KernelRegistry &) = delete;

  /// Adds all the kernels or, after a duplicate or an overflow, none.
  Status add(std::span<const Kernel *const> kernels);
  Status add(const Kernel &kernel) { return add(std::array{&kernel}); }

  /// Prefers a kernel whose key is `type` to a general one. Gives null if there is neither.
  const Kernel *find(std::string_view backend, std::string_view op,
                     std::optional<DType> type) const;
  size_t size() const { return count; }
  size_t capacity() const { return slots.size() / 2; }

protected:
  struct Slot {
    const Kernel *kernel = nullptr;
    /// Lets a probe pass a slot without reading its kernel.
    size_t hash = 0;
  };

  constexpr explicit KernelRegistry(std::span<Slot> slots) : slots(slots) {}

private:
  struct Key {
    std::string_view backend, op;
    std::optional<DType> type;

    bool operator==(const Key &) const = default;
    size_t hash() const;
  };

  static Key keyOf(const Kernel &kernel) {
    return {kernel.backendName(), kernel.op->name, kernel.key};
  }
  /// The slot that has the key, or the empty one where it belongs.
  Slot &slotFor(const Key &key) const;

  std::span<Slot> slots;
  size_t count = 0;
};

template <size_t Capacity> class FixedKernelRegistry : public KernelRegistry {
public:
  constexpr FixedKernelRegistry() : KernelRegistry(storage) {}

private:
  // Under half full, so that probes are short and always end.
  Slot storage[2 * Capacity + 1] = {};
};

/// The kernels of this build, in a registry whose capacity is MODEL_MLIR_MAX_KERNELS. Add kernels
/// to it before any thread loads a program.
KernelRegistry &defaultRegistry();

} // namespace model_mlir

#endif
