// Memory that holds tensors.

#ifndef MODEL_MLIR_RUNTIME_TENSOR_H
#define MODEL_MLIR_RUNTIME_TENSOR_H

#include "model-mlir/Ops/Tensor.h"

namespace model_mlir {

/// Counts the bytes that an instance's buffers hold against a limit.
struct MemoryBudget {
  size_t limit = SIZE_MAX;
  size_t used = 0;
};

/// Aligned memory that only grows. Kernels may read kPadding bytes past its end.
class Buffer {
public:
  static constexpr size_t kPadding = 64;

  Buffer() = default;
  Buffer(Buffer &&other) noexcept { swap(other); }
  Buffer &operator=(Buffer &&other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  /// Makes room for `bytes`, keeping only the first `keep`. The budget must outlive the buffer.
  Status reserve(uint64_t bytes, MemoryBudget *budget = nullptr, size_t keep = 0);
  /// Makes room for a tensor of its type and shape, and points it here.
  Status place(Tensor &tensor, MemoryBudget *budget = nullptr);
  /// Makes `copy` a copy of `source` that lives here.
  Status copy(const Tensor &source, Tensor &copy, MemoryBudget *budget = nullptr);

  /// Fills it with zeros. A large buffer takes no memory until it is written again.
  void zero();

  std::byte *data() const { return memory; }
  size_t capacity() const { return size; }

private:
  void swap(Buffer &other) noexcept;

  std::byte *memory = nullptr;
  size_t size = 0;
  MemoryBudget *budget = nullptr;
};

/// A tensor with its own memory.
struct OwnedTensor : Tensor {
  Buffer storage;

  static Result<OwnedTensor> create(DType type, const Shape &shape) {
    OwnedTensor tensor{{type, shape}, {}};
    MODEL_TRY(tensor.storage.place(tensor));
    return tensor;
  }
};

} // namespace model_mlir

#endif
