// The data that follows a program: constants, initial states, named data and delegates' graphs.
// Segments may overlap, so equal bytes are stored once however many of these roles they have.

#ifndef MODEL_MLIR_PTE_WRITE_DATASTORE_H
#define MODEL_MLIR_PTE_WRITE_DATASTORE_H

#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/PTE/Program_generated.h"

#include <deque>

namespace mlir::model::pte {

constexpr size_t kSegmentAlignment = 128;

class DataStore {
public:
  explicit DataStore(MLIRContext *context) : context(context), index(context) {}

  /// These keep bytes alive as long as the store.
  Bytes hold(ConstantData data) { return constants.emplace_back(std::move(data)).bytes(); }
  Bytes hold(std::vector<std::byte> bytes) { return buffers.emplace_back(std::move(bytes)); }

  /// These give a tensor's `data_buffer_idx`.
  uint32_t addConstant(Bytes bytes) { return add(bytes, Role::Constant, constantItems); }
  uint32_t addInitialState(Bytes bytes) { return add(bytes, Role::InitialState, stateItems); }
  /// Gives the index of a segment that holds just these bytes.
  uint32_t addSegment(Bytes bytes) { return add(bytes, Role::Segment, segmentItems) + 1; }
  /// Gives a key for the bytes. ExecuTorch shares packed weights by key, even between programs, so
  /// `packing` must differ wherever the same bytes would be packed differently.
  std::string addNamed(Bytes bytes, uint64_t packing);
  uint64_t hashOf(Bytes bytes);

  /// Places the data, and writes the program's root table.
  flatbuffers::Offset<et::Program>
  finish(flatbuffers::FlatBufferBuilder &builder,
         const std::vector<flatbuffers::Offset<et::ExecutionPlan>> &methods);
  uint64_t size() const { return totalSize; }
  void write(function_ref<void(Bytes)> sink) const;

private:
  /// In the order of the file. The runtime reads the first group whole.
  enum class Role : uint8_t { Constant, InitialState, Segment };
  struct Item {
    Role role = Role::Segment;
    bool isSegment = false;
    uint64_t offset = 0;
    std::optional<uint64_t> hash;
  };
  /// Numbers items from 1, in the order in which they came.
  using Numbering = llvm::MapVector<size_t, uint32_t>;

  size_t find(Bytes bytes);
  uint32_t add(Bytes bytes, Role role, Numbering &numbering);

  MLIRContext *context;
  std::deque<ConstantData> constants;
  std::deque<std::vector<std::byte>> buffers;
  BytesIndex index;
  std::vector<Item> items;
  Numbering constantItems, stateItems, segmentItems;
  std::map<std::string, uint32_t> named;
  std::vector<size_t> order;
  uint64_t totalSize = 0;
};

} // namespace mlir::model::pte

#endif
