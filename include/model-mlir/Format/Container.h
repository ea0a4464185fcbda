// The layout of a .mprog file: a header, a FlatBuffer, constant data, a trailer and checksums.

#ifndef MODEL_MLIR_FORMAT_CONTAINER_H
#define MODEL_MLIR_FORMAT_CONTAINER_H

#include "model-mlir/Support/Status.h"

namespace model_mlir {
namespace fb {
struct Program;
} // namespace fb

constexpr uint32_t kFormatVersion = 1;
/// Constants start at multiples of this.
constexpr size_t kAlignment = 64;
constexpr unsigned kMaxNesting = 32;

/// Little-endian, like the rest of the file.
struct Header {
  char magic[4] = {'M', 'P', 'R', 'G'};
  uint32_t version = kFormatVersion;
  uint64_t flatBufferSize = 0;
  uint64_t dataOffset = 0;
  uint64_t dataSize = 0;
};

/// Follows the data, and is long enough for kernels to read past them.
struct Trailer {
  /// Of the FlatBuffer and the data.
  uint64_t contentHash = 0;
  /// The checksums that follow: one for each block of all that precedes the trailer, or none.
  uint64_t numChecksums = 0;
  uint64_t zeros[6] = {};
};
static_assert(sizeof(Trailer) == kAlignment);

struct Container {
  const fb::Program *program;
  std::span<const std::byte> data;
  uint64_t contentHash;
  std::span<const std::byte> checksums;
};

/// Checks the header and the FlatBuffer's structure. The result borrows `file`.
Result<Container> openContainer(std::span<const std::byte> file);

} // namespace model_mlir

#endif
