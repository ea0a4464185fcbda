#include "model-mlir/Support/Pages.h"

#include <sys/mman.h>

namespace model_mlir {

std::byte *mapPages(size_t bytes) {
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return nullptr;
  preferHugePages(static_cast<std::byte *>(memory), bytes);
  return static_cast<std::byte *>(memory);
}

void unmapPages(std::byte *memory, size_t bytes) { munmap(memory, bytes); }

bool clearPages(std::byte *memory, size_t bytes) {
  if (mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
      MAP_FAILED)
    return false;
#ifdef MADV_NOHUGEPAGE
  // One write should not take a huge page.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
#endif
  return true;
}

void preferHugePages([[maybe_unused]] const std::byte *memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(const_cast<std::byte *>(memory), bytes, MADV_HUGEPAGE);
#endif
}

} // namespace model_mlir
