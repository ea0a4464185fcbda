#include "model-mlir/Runtime/Tensor.h"
#include "model-mlir/Support/Pages.h"

#include <cstring>
#include <new>

namespace model_mlir {

constexpr size_t kLeastMapped = size_t(128) << 10;
constexpr std::align_val_t kAlignment{Buffer::kPadding};

/// Large buffers are mapped, so that they get huge pages and go back to the system when freed.
static std::byte *allocate(size_t bytes) {
  if (bytes < kLeastMapped)
    return static_cast<std::byte *>(operator new(bytes + Buffer::kPadding, kAlignment,
                                                 std::nothrow));
  return mapPages(bytes + Buffer::kPadding);
}

Buffer::~Buffer() {
  if (size < kLeastMapped)
    operator delete(memory, kAlignment);
  else
    unmapPages(memory, size + kPadding);
  if (budget)
    budget->used -= size;
}

void Buffer::swap(Buffer &other) noexcept {
  std::swap(memory, other.memory);
  std::swap(size, other.size);
  std::swap(budget, other.budget);
}

Status Buffer::reserve(uint64_t bytes, MemoryBudget *newBudget, size_t keep) {
  if (memory && bytes <= size)
    return {};
  size_t room = newBudget ? newBudget->limit - newBudget->used + size : SIZE_MAX;
  room -= room % kPadding;
  if (newBudget && std::max<uint64_t>(bytes, 1) > room)
    return makeError("it needs ", bytes, " bytes, which is past the memory limit of ",
                     newBudget->limit);
  Buffer grown;
  // Sizes that creep up, as a cache's do, should not allocate on every call.
  constexpr uint64_t kMost = std::min<uint64_t>(INT64_MAX / 2, PTRDIFF_MAX);
  size_t wanted = std::min<uint64_t>({std::max<uint64_t>(bytes, size + size / 2), room, kMost});
  size_t rounded = roundUp(int64_t(std::max<size_t>(wanted, 1)), kPadding);
  grown.memory = rounded < bytes ? nullptr : allocate(rounded);
  if (!grown.memory)
    return makeError("cannot allocate ", bytes, " bytes");
  grown.size = rounded;
  if (newBudget) {
    grown.budget = newBudget;
    newBudget->used += rounded;
  }
  if (keep)
    std::memcpy(grown.memory, memory, keep);
  swap(grown);
  return {};
}

void Buffer::zero() {
  if (size < kLeastMapped || !clearPages(memory, size))
    std::memset(memory, 0, size);
}

Status Buffer::place(Tensor &tensor, MemoryBudget *newBudget) {
  std::optional<int64_t> bytes = byteSize(tensor.type, tensor.shape.span());
  if (!bytes)
    return makeError(tensor.describe(), " is too large");
  MODEL_TRY(reserve(*bytes, newBudget));
  tensor.data = memory;
  return {};
}

Status Buffer::copy(const Tensor &source, Tensor &copy, MemoryBudget *newBudget) {
  const void *from = source.data;
  copy = source;
  MODEL_TRY(place(copy, newBudget));
  if (copy.bytes())
    std::memmove(memory, from, copy.bytes());
  return {};
}

} // namespace model_mlir
