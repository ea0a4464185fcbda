// Finds damage in a program a block at a time, so that only what is read needs to be checked.

#ifndef MODEL_MLIR_FORMAT_CHECKSUMS_H
#define MODEL_MLIR_FORMAT_CHECKSUMS_H

#include "model-mlir/Support/Files.h"

#include <vector>

namespace model_mlir {

class Checksums {
public:
  static constexpr size_t kBlock = 16 << 10;

  /// Changes with any one word of a block, whose size must be a multiple of 64.
  static uint64_t of(Bytes block);

  /// `sums` is the table of the program `file`. `source` is the mapping that holds both, or null.
  void attach(Bytes file, Bytes sums, const MappedFile *source);
  /// Checks the blocks that hold `part`, each once. Bytes from elsewhere pass. Any thread may call
  /// it.
  Status check(Bytes part) const;

private:
  Bytes covered, table;
  const MappedFile *mapping = nullptr;
  mutable std::vector<std::atomic<bool>> intact;
};

/// Makes the table from a program's bytes, which may come in any pieces.
class ChecksumWriter {
public:
  void add(Bytes bytes);
  std::vector<uint64_t> finish();

private:
  std::vector<std::byte> block;
  std::vector<uint64_t> sums;
};

} // namespace model_mlir

#endif
