#include "Write/DataStore.h"

namespace mlir::model::pte {

constexpr size_t kTensorAlignment = 16;
/// XNNPACK reads a little past the end of its inputs.
constexpr size_t kSpareBytes = 64;

size_t DataStore::find(Bytes bytes) {
  const size_t number = index.add(bytes);
  items.resize(index.distinct().size());
  return number;
}

uint32_t DataStore::add(Bytes bytes, Role role, Numbering &numbering) {
  const size_t number = find(bytes);
  items[number].role = std::min(items[number].role, role);
  items[number].isSegment |= role == Role::Segment;
  return numbering.try_emplace(number, numbering.size() + 1).first->second;
}

uint64_t DataStore::hashOf(Bytes bytes) {
  const size_t number = find(bytes);
  std::optional<uint64_t> &hash = items[number].hash;
  if (!hash) {
    hash = 0;
    streamConstant(context, bytes, [&](Bytes piece) {
      hash = mixHash(*hash, piece);
      return true;
    });
  }
  return *hash;
}

std::string DataStore::addNamed(Bytes bytes, uint64_t packing) {
  std::string key = llvm::utohexstr(hashOf(bytes), true, 16) + llvm::utohexstr(packing, true, 16);
  named[key] = addSegment(bytes);
  return key;
}

flatbuffers::Offset<et::Program>
DataStore::finish(flatbuffers::FlatBufferBuilder &builder,
                  const std::vector<flatbuffers::Offset<et::ExecutionPlan>> &methods) {
  // The constants are segment 0. Segment 1 starts with them, and goes on to the initial states.
  std::vector<flatbuffers::Offset<et::DataSegment>> segments;
  for (Role role : {Role::Constant, Role::InitialState, Role::Segment}) {
    for (auto [number, item] : llvm::enumerate(items)) {
      if (item.role != role)
        continue;
      item.offset = llvm::alignTo(totalSize, item.isSegment ? kSegmentAlignment : kTensorAlignment);
      totalSize = item.offset + index.distinct()[number].size();
      order.push_back(number);
    }
    totalSize += kSpareBytes;
    if (role != Role::Segment)
      segments.push_back(et::CreateDataSegment(builder, 0, totalSize));
  }
  for (size_t number : llvm::make_first_range(segmentItems))
    segments.push_back(
        et::CreateDataSegment(builder, items[number].offset, index.distinct()[number].size()));

  auto offsetsIn = [&](uint32_t segment, const Numbering &numbering) {
    std::vector<uint64_t> offsets = {0};
    for (size_t number : llvm::make_first_range(numbering))
      offsets.push_back(items[number].offset);
    return et::CreateSubsegmentOffsetsDirect(builder, segment, &offsets);
  };
  const auto constantOffsets = offsetsIn(0, constantItems);
  const std::vector stateOffsets = {offsetsIn(1, stateItems)};
  std::vector<flatbuffers::Offset<et::NamedData>> keys;
  keys.reserve(named.size());
  for (const auto &[key, segment] : named)
    keys.push_back(et::CreateNamedDataDirect(builder, key.c_str(), segment));
  return et::CreateProgramDirect(builder, &methods, &segments, constantOffsets, &stateOffsets,
                                 &keys);
}

void DataStore::write(function_ref<void(Bytes)> sink) const {
  static constexpr std::byte kZeros[kSegmentAlignment + 3 * kSpareBytes] = {};
  uint64_t written = 0;
  for (size_t number : order) {
    sink(Bytes(kZeros, items[number].offset - written));
    const Bytes bytes = index.distinct()[number];
    streamConstant(context, bytes, [&](Bytes piece) {
      sink(piece);
      return true;
    });
    written = items[number].offset + bytes.size();
  }
  sink(Bytes(kZeros, totalSize - written));
}

} // namespace mlir::model::pte
