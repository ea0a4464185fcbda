#include "model-mlir/Runtime/PackedWeights.h"

namespace model_mlir {

PackedWeights::Key PackedWeights::keyFor(const Tensor &weight, const Tensor *bias,
                                         std::initializer_list<int64_t> format) const {
  auto hash = uint64_t(weight.type);
  for (Ints list : {weight.shape.span(), Ints(format.begin(), format.size())}) {
    for (int64_t word : list) {
      hash = (hash + uint64_t(word) + 1) * 0x9E3779B97F4A7C15;
      hash ^= hash >> 29;
    }
  }
  auto offset = [&](const Tensor &tensor) {
    return int64_t(reinterpret_cast<uintptr_t>(tensor.data) -
                   reinterpret_cast<uintptr_t>(constants.data()));
  };
  return {offset(weight), bias ? offset(*bias) : -1, hash};
}

bool PackedWeights::holds(const Tensor &weight) const {
  std::lock_guard lock(guard);
  const Key first = {keyFor(weight, nullptr, {}).weight, -1, 0};
  auto found = entries.lower_bound(first);
  return found != entries.end() && found->first.weight == first.weight;
}

Status PackedWeights::checkUnchanged() const {
  MODEL_TRY(source ? source->checkUnchanged() : Status());
  return cache ? cache->checkUnchanged() : Status();
}

Bytes PackedWeights::find(const Key &key) const {
  auto found = entries.find(key);
  return found == entries.end() ? Bytes() : found->second;
}

std::byte *PackedWeights::allocate(uint64_t bytes) {
  // Weights lie back to back in large mappings, which are zero and cost nothing until written.
  // A 32-bit address space has no room to spare, and WebAssembly's pages are not free.
  constexpr uint64_t kChunk = (sizeof(void *) == 8 ? 256 : 2) << 20;
  bytes = roundUp(int64_t(bytes), Buffer::kPadding);
  if (chunks.empty() || bytes > chunks.back().capacity() - usedInChunk) {
    Buffer chunk;
    if (!chunk.reserve(std::max(bytes, kChunk)).ok())
      return nullptr;
    chunks.push_back(std::move(chunk));
    usedInChunk = 0;
  }
  return chunks.back().data() + std::exchange(usedInChunk, usedInChunk + bytes);
}

size_t PackedWeights::bytes() const {
  std::lock_guard lock(guard);
  size_t total = 0;
  for (const auto &entry : entries)
    total += entry.second.size();
  return total;
}

} // namespace model_mlir
