// The stages of the translator. The writers take only what passed checkWritable.

#ifndef MODEL_MLIR_PTE_WRITE_WRITERS_H
#define MODEL_MLIR_PTE_WRITE_WRITERS_H

#include "Write/DataStore.h"
#include "Write/MemoryPlan.h"

#include <set>

namespace mlir::model::pte {

/// The public functions that have a body.
SmallVector<func::FuncOp> methodsOf(ModuleOp module);

/// Fails with one error that lists all that ExecuTorch could not load or run.
LogicalResult checkWritable(ModuleOp module);

/// What the methods of one program share.
struct ProgramParts {
  explicit ProgramParts(ModuleOp module) : data(module.getContext()), states(module) {}

  flatbuffers::FlatBufferBuilder builder;
  DataStore data;
  const StatePlan states;
  std::set<std::string> kernels;
  /// Gives the segment of a delegate's graph.
  std::function<uint32_t(DelegateOp)> placeDelegate;
};

flatbuffers::Offset<et::ExecutionPlan> writeMethod(func::FuncOp function, ProgramParts &parts);

/// The bytes that XnnpackBackend loads. The weights go into `data`, as named data.
std::vector<std::byte> writeXnnpackGraph(DelegateOp delegate, DataStore &data);

/// Appends a number as the formats' headers hold it.
template <typename T> void appendLittleEndian(std::vector<std::byte> &bytes, T number) {
  for (size_t i = 0; i < sizeof number; ++i)
    bytes.push_back(std::byte(uint64_t(number) >> (8 * i)));
}

inline Bytes bytesOf(StringRef text) { return std::as_bytes(std::span(text.data(), text.size())); }

} // namespace mlir::model::pte

#endif
