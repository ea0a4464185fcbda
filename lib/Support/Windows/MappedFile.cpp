// Windows lets nobody write to a file while it is open here, so nothing has to be watched.

#include "System.h"
#include "model-mlir/Support/Files.h"

namespace model_mlir {

Result<std::shared_ptr<MappedFile>> MappedFile::open(const std::string &path) {
  auto file = std::make_shared<MappedFile>(path);
  // The last flag opens a folder too, which then gets the right error.
  HANDLE handle =
      CreateFileW(toLongPath(path).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                  nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (handle == INVALID_HANDLE_VALUE)
    return makeError(describeError(GetLastError()));
  file->descriptor = reinterpret_cast<intptr_t>(handle);
  BY_HANDLE_FILE_INFORMATION info;
  if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &info) ||
      (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
    return makeError("not a regular file");
  const uint64_t size = uint64_t(info.nFileSizeHigh) << 32 | info.nFileSizeLow;
  if (size == 0)
    return file;
  MODEL_TRY(checkAddressable(size));
  HANDLE section = CreateFileMappingW(handle, nullptr, PAGE_READONLY, 0, 0, nullptr);
  const void *address = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : nullptr;
  const DWORD failure = GetLastError();
  if (section)
    CloseHandle(section);
  if (!address)
    return makeError(describeError(failure));
  file->mapping = Bytes(static_cast<const std::byte *>(address), size);
  return file;
}

MappedFile::~MappedFile() {
  if (!mapping.empty())
    UnmapViewOfFile(mapping.data());
  if (descriptor != -1)
    CloseHandle(toHandle(descriptor));
}

/// The handle keeps writers out, and a process may have millions.
void MappedFile::closeDescriptor() {}
void MappedFile::surviveTruncation() {}
Status MappedFile::checkUnchanged() const { return {}; }

void MappedFile::expectScatteredReads() const { release(mapping); }

void MappedFile::release(Bytes part) const {
  // Unlocking pages that are not locked takes them out of the working set.
  if (!part.empty() && offsetIn(mapping, part.data()) < mapping.size())
    VirtualUnlock(const_cast<std::byte *>(part.data()), part.size());
}

} // namespace model_mlir
