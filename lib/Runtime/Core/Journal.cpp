#include "model-mlir/Runtime/Journal.h"

#include <cstring>

namespace model_mlir {

Status Journal::write(void *to, const void *from, size_t bytes, MemoryBudget &budget) {
  if (bytes == 0)
    return {};
  const Entry entry{to, bytes};
  MODEL_TRY(log.reserve(used + bytes + sizeof entry, &budget, used));
  std::memcpy(log.data() + used, to, bytes);
  std::memcpy(log.data() + used + bytes, &entry, sizeof entry);
  used += bytes + sizeof entry;
  std::memcpy(to, from, bytes);
  return {};
}

void Journal::undo() {
  for (Entry entry{}; used > 0; std::memcpy(entry.place, log.data() + used, entry.bytes)) {
    std::memcpy(&entry, log.data() + used - sizeof entry, sizeof entry);
    used -= entry.bytes + sizeof entry;
  }
}

} // namespace model_mlir
