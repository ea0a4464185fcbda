#include "model-mlir/Format/Checksums.h"
#include "model-mlir/Format/Container.h"

#include <bit>
#include <cstring>

namespace model_mlir {

uint64_t Checksums::of(Bytes block) {
  // Each step is one to one in the sum and in the word. Eight lanes keep pace with memory.
  constexpr size_t kLanes = 8;
  uint64_t sums[kLanes] = {}, result = 0;
  for (size_t done = 0; done < block.size(); done += sizeof sums) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) {
      uint64_t word;
      std::memcpy(&word, block.data() + done + lane * sizeof word, sizeof word);
      sums[lane] = std::rotl(sums[lane] * 9, 23) + word;
    }
  }
  for (uint64_t sum : sums)
    result = std::rotl(result * 0x9E3779B97F4A7C15, 23) + sum;
  return result;
}

void Checksums::attach(Bytes file, Bytes sums, const MappedFile *source) {
  if (sums.empty())
    return;
  covered = file.first(offsetIn(file, sums.data()) - sizeof(Trailer));
  table = sums;
  mapping = source;
  intact = std::vector<std::atomic<bool>>(sums.size() / sizeof(uint64_t));
}

Status Checksums::check(Bytes part) const {
  // A weight that is about to be packed must not be in memory twice.
  constexpr size_t kBlocksKept = (16 << 20) / kBlock;
  const size_t offset = offsetIn(covered, part.data());
  if (offset >= covered.size() || part.empty())
    return {};
  const size_t end = std::min(offset + part.size(), covered.size());
  for (size_t index = offset / kBlock, read = 0; index * kBlock < end; ++index) {
    if (intact[index].load(std::memory_order_relaxed))
      continue;
    const Bytes rest = covered.subspan(index * kBlock);
    uint64_t expected;
    std::memcpy(&expected, table.data() + index * sizeof expected, sizeof expected);
    if (of(rest.first(std::min(kBlock, rest.size()))) != expected)
      return makeError(mapping ? mapping->path() : "the program", " is damaged: the block at byte ",
                       index * kBlock, " does not match its checksum");
    intact[index].store(true, std::memory_order_relaxed);
    if (++read % kBlocksKept == 0 && mapping)
      mapping->release(part.first(index * kBlock - offset));
  }
  return {};
}

void ChecksumWriter::add(Bytes bytes) {
  while (!bytes.empty()) {
    const Bytes piece = bytes.first(std::min(bytes.size(), Checksums::kBlock - block.size()));
    block.insert(block.end(), piece.begin(), piece.end());
    bytes = bytes.subspan(piece.size());
    if (block.size() == Checksums::kBlock) {
      sums.push_back(Checksums::of(block));
      block.clear();
    }
  }
}

std::vector<uint64_t> ChecksumWriter::finish() {
  if (!block.empty())
    sums.push_back(Checksums::of(block));
  return std::move(sums);
}

} // namespace model_mlir
