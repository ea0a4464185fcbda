#include "Workspace.h"

namespace model_mlir::vulkan {

/// In the order of their births, slots take the first gap between those that are still live. None
/// crosses a multiple of the largest block.
int64_t Workspace::lay(Arena &arena) const {
  using Entry = std::pair<Slot *, int64_t>;
  std::ranges::sort(arena.placed, {},
                    [](const Entry &entry) { return std::pair(entry.first->first, entry.first); });
  const int64_t block = memory.largestBlock();
  std::vector<Entry> live;
  int64_t end = 0;
  for (auto &[slot, offset] : arena.placed) {
    const int birth = slot->first;
    const int64_t bytes = slot->resource.bytes;
    std::erase_if(live, [&](const Entry &other) { return other.first->last < birth; });
    auto next = live.begin();
    for (offset = 0; next != live.end() && next->second < offset + bytes; ++next) {
      offset = std::max(offset, next->second + next->first->resource.bytes);
      const int64_t inBlock = roundUp(offset % block, slot->resource.alignment);
      offset += (inBlock + bytes > block && inBlock > 0 ? block : inBlock) - offset % block;
    }
    live.insert(next, {slot, offset});
    end = std::max(end, offset + bytes);
  }
  return end;
}

Status Workspace::bind(Arena &arena, Use use, bool isShared, MemoryBudget &budget) {
  const int64_t block = memory.largestBlock();
  std::vector<int64_t> sizes(size_t(divideUp(lay(arena), block)));
  for (const auto &[slot, offset] : arena.placed)
    sizes[offset / block] = std::max(sizes[offset / block], offset % block + slot->resource.bytes);
  arena.blocks.resize(std::max(arena.blocks.size(), sizes.size()));
  for (size_t i = 0; i < sizes.size(); ++i) {
    std::shared_ptr<Block> &own = arena.blocks[i];
    if (sizes[i] <= (own ? own->size : 0))
      continue;
    const int64_t bytes = memory.grown(own.get(), sizes[i], budget);
    own.reset();
    MODEL_ASSIGN(fresh, isShared ? memory.scratch(use, i, bytes, budget)
                                 : memory.allocate(use, bytes, &budget));
    own = fresh;
  }
  for (const auto &[slot, offset] : arena.placed)
    MODEL_TRY(memory.bind(slot->resource, *arena.blocks[offset / block], offset % block, cleanup));
  return {};
}

/// An image is made at its bounds, and holds smaller tensors in its corner.
Status Workspace::placeImages(std::span<Slot> slots, MemoryBudget &budget) {
  auto holds = [](const Extents &room, const Extents &wanted) {
    return room.width >= wanted.width && room.height >= wanted.height && room.depth >= wanted.depth;
  };
  std::vector<Slot *> wanted;
  for (Slot &slot : slots)
    if (slot.kind == Slot::Scratch && isImage(slot.resource.extents.storage))
      wanted.push_back(&slot);
  std::vector<Extents> present(wanted.size());
  std::ranges::transform(wanted, present.begin(),
                         [](const Slot *slot) { return slot->resource.extents; });
  if (!std::ranges::equal(made, present, holds, &Resource::extents)) {
    made.clear();
    cleanup.clear();
    images.placed.clear();
    for (Slot *slot : wanted) {
      const Extents &extents =
          holds(slot->most, slot->resource.extents) ? slot->most : slot->resource.extents;
      MODEL_ASSIGN(image, memory.createImage(extents, cleanup));
      slot->resource = image;
      images.placed.emplace_back(slot, 0);
    }
    MODEL_TRY(bind(images, Use::Images, true, budget));
    for (const Slot *slot : wanted)
      made.push_back(slot->resource);
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    wanted[i]->resource = made[i];
    wanted[i]->resource.extents = present[i];
  }
  return {};
}

Status Workspace::place(std::span<Slot> slots, MemoryBudget &budget) {
  MODEL_TRY(placeImages(slots, budget));
  auto list = [&](bool atBounds) {
    for (Arena *arena : {&buffers, &kept, &staging})
      arena->placed.clear();
    for (Slot &slot : slots) {
      if (slot.kind == Slot::None || slot.resource.image)
        continue;
      slot.resource.bytes =
          std::max(slot.resource.extents.bytes(), atBounds ? slot.most.bytes() : 0);
      (slot.kind == Slot::Scratch ? buffers
       : slot.kind == Slot::Kept  ? kept
                                  : staging)
          .placed.emplace_back(&slot, 0);
    }
  };
  if (!reserves) {
    constexpr size_t kMostReserved = 64 << 20;
    list(true);
    reserves = size_t(lay(buffers) + lay(kept) + lay(staging)) <=
               std::min(kMostReserved, (budget.limit - budget.used) / 2);
  }
  list(*reserves);
  MODEL_TRY(bind(buffers, Use::Buffers, true, budget));
  MODEL_TRY(bind(kept, Use::Buffers, false, budget));
  return bind(staging, Use::Staging, true, budget);
}

} // namespace model_mlir::vulkan
