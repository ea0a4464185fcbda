#include "Zip.h"
#include "ImportError.h"

namespace mlir::model::torch {
namespace {

using model_mlir::Bytes;

constexpr uint32_t kLocalHeader = 0x04034b50, kDirectoryEntry = 0x02014b50, kEnd = 0x06054b50,
                   kEnd64Locator = 0x07064b50, kIn64Bits = 0xffffffff;

Bytes cut(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    fail("the archive is truncated or damaged");
  return bytes.subspan(offset, size);
}

uint64_t number(Bytes bytes, uint64_t offset, size_t width) {
  uint64_t value = 0;
  const Bytes digits = cut(bytes, offset, width);
  for (size_t i = 0; i < width; ++i)
    value |= uint64_t(digits[i]) << 8 * i;
  return value;
}

Bytes findDirectory(Bytes file) {
  constexpr size_t kEndSize = 22, kLocatorSize = 20, kLongestComment = 65535;
  for (size_t back = kEndSize; back <= std::min(file.size(), kEndSize + kLongestComment); ++back) {
    const size_t end = file.size() - back;
    if (number(file, end, 4) != kEnd)
      continue;
    if (end < kLocatorSize || number(file, end - kLocatorSize, 4) != kEnd64Locator)
      return cut(file, number(file, end + 16, 4), number(file, end + 12, 4));
    const Bytes end64 = cut(file, number(file, end - kLocatorSize + 8, 8), 56);
    return cut(file, number(end64, 48, 8), number(end64, 40, 8));
  }
  fail("it is not a whole ZIP archive, as torch.export.save writes");
}

/// The field that holds whichever of an entry's sizes and offset need 64 bits.
Bytes findWideField(Bytes extra) {
  for (uint64_t at = 0; at + 4 <= extra.size(); at += 4 + number(extra, at + 2, 2))
    if (number(extra, at, 2) == 1)
      return cut(extra, at + 4, number(extra, at + 2, 2));
  return {};
}

} // namespace

std::map<std::string_view, ZipEntry> listZip(Bytes file) {
  constexpr size_t kEntrySize = 46, kHeaderSize = 30;
  std::map<std::string_view, ZipEntry> entries;
  const Bytes directory = findDirectory(file);
  for (uint64_t at = 0; at < directory.size();) {
    const Bytes entry = cut(directory, at, kEntrySize),
                name = cut(directory, at + kEntrySize, number(entry, 28, 2)),
                extra = cut(directory, at + kEntrySize + name.size(), number(entry, 30, 2));
    uint64_t plainSize = number(entry, 24, 4), size = number(entry, 20, 4),
             offset = number(entry, 42, 4), next = 0;
    for (uint64_t *field : {&plainSize, &size, &offset})
      if (*field == kIn64Bits)
        *field = number(findWideField(extra), 8 * next++, 8);
    const Bytes header = cut(file, offset, kHeaderSize);
    if (number(entry, 0, 4) != kDirectoryEntry || number(header, 0, 4) != kLocalHeader)
      fail("the archive is damaged");
    entries[{reinterpret_cast<const char *>(name.data()), name.size()}] = {
        cut(file, offset + kHeaderSize + number(header, 26, 2) + number(header, 28, 2), size),
        number(entry, 10, 2) != 0};
    at += kEntrySize + name.size() + extra.size() + number(entry, 32, 2);
  }
  return entries;
}

} // namespace mlir::model::torch
