// Gives a region's tensors their memory.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_WORKSPACE_H
#define MODEL_MLIR_RUNTIME_VULKAN_WORKSPACE_H

#include "Memory.h"

namespace model_mlir::vulkan {

/// Something that needs memory from one epoch to another.
struct Slot {
  /// Its extents are the present ones.
  Resource resource = {};
  /// The most that it can need, as far as that is known.
  Extents most = {};
  int first = -1, last = -1;
  enum Kind : uint8_t { None, Scratch, Kept, Staging } kind = None;
};

class Workspace {
public:
  explicit Workspace(Memory &memory) : memory(memory) {}

  /// Fills in the slots' resources. It allocates only if they need more than they ever have.
  Status place(std::span<Slot> slots, MemoryBudget &budget);

private:
  /// Blocks, and the offsets that `lay` has chosen in them.
  struct Arena {
    std::vector<std::shared_ptr<Block>> blocks;
    std::vector<std::pair<Slot *, int64_t>> placed;
  };

  /// Gives the end of the last.
  int64_t lay(Arena &arena) const;
  Status bind(Arena &arena, Use use, bool isShared, MemoryBudget &budget);
  Status placeImages(std::span<Slot> slots, MemoryBudget &budget);

  Memory &memory;
  Arena buffers, kept, staging, images;
  /// Buffers have room for their bounds, if that is not too much.
  std::optional<bool> reserves;
  /// Each as large as it was made, in the order of the slots.
  std::vector<Resource> made;
  Cleanup cleanup;
};

} // namespace model_mlir::vulkan

#endif
