#include "model-mlir/Support/Pages.h"
#include "System.h"

namespace model_mlir {

std::byte *mapPages(size_t bytes) {
  return static_cast<std::byte *>(
      VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
}

void unmapPages(std::byte *memory, size_t) { VirtualFree(memory, 0, MEM_RELEASE); }

/// Pages that were given back might not be granted again.
bool clearPages(std::byte *, size_t) { return false; }

/// Large pages need a privilege that apps lack.
void preferHugePages(const std::byte *, size_t) {}

} // namespace model_mlir
