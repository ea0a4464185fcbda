#include "model-mlir/Format/Container.h"
#include "model-mlir/Format/Checksums.h"
#include "model-mlir/Format/Program_generated.h"

#include <bit>
#include <cstring>

namespace model_mlir {

static_assert(std::endian::native == std::endian::little, "constants are used in place");

Result<Container> openContainer(std::span<const std::byte> file) {
  Header header;
  if (file.size() < sizeof header.magic ||
      std::memcmp(file.data(), header.magic, sizeof header.magic) != 0)
    return makeError("not a model-mlir program");
  // A later format promises only its first eight bytes.
  std::memcpy(&header, file.data(), std::min(file.size(), sizeof header));
  if (header.version > kFormatVersion)
    return makeError("the program has format version ", header.version,
                     ", but this runtime reads up to ", kFormatVersion, "; use a newer runtime");
  uint64_t end = 0;
  if (file.size() < sizeof header ||
      __builtin_add_overflow(header.dataOffset, header.dataSize, &end) || end > file.size() ||
      file.size() - end < kAlignment)
    return makeError("the program is truncated");
  if (reinterpret_cast<uintptr_t>(file.data()) % 16)
    return makeError("a program in memory must be aligned to 16 bytes");

  Trailer trailer;
  std::memcpy(&trailer, file.data() + end, sizeof trailer);
  const Bytes rest = file.subspan(end + sizeof trailer);
  if (trailer.numChecksums > rest.size() / sizeof(uint64_t))
    return makeError("the program is truncated");
  const auto *buffer = reinterpret_cast<const uint8_t *>(file.data()) + sizeof header;
  bool framed =
      (trailer.numChecksums == 0 ||
       (end % kAlignment == 0 &&
        trailer.numChecksums == (end + Checksums::kBlock - 1) / Checksums::kBlock)) &&
      header.version > 0 && header.dataOffset % kAlignment == 0 && header.dataOffset > 0 &&
      header.flatBufferSize <= std::min<uint64_t>(header.dataOffset - sizeof header, INT32_MAX - 1);
  // A table takes at least four bytes, so the limit on tables stops a file that shares them without
  // end.
  if (framed) {
    flatbuffers::Verifier verifier(buffer, header.flatBufferSize, 2 * kMaxNesting + 8,
                                   header.flatBufferSize);
    if (fb::VerifyProgramBuffer(verifier))
      return Container{fb::GetProgram(buffer), file.subspan(header.dataOffset, header.dataSize),
                       trailer.contentHash, rest.first(trailer.numChecksums * sizeof(uint64_t))};
  }
  return makeError("the program is damaged");
}

} // namespace model_mlir
