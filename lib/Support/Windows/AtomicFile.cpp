#include "System.h"
#include "model-mlir/Support/Files.h"

#include <algorithm>
#include <vector>

namespace model_mlir {

static bool deleteOnClose(HANDLE file, bool deletes) {
  FILE_DISPOSITION_INFO disposition{deletes};
  return SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition);
}

/// Where the links in a path lead, if a file is there.
static std::wstring followLinks(const std::wstring &path) {
  HANDLE file = CreateFileW(path.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            nullptr, OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE)
    return path;
  std::wstring target(GetFinalPathNameByHandleW(file, nullptr, 0, 0) + 1, 0);
  target.resize(GetFinalPathNameByHandleW(file, target.data(), DWORD(target.size()), 0));
  CloseHandle(file);
  return target.empty() ? path : target;
}

/// Creates a file with the access rules of `model`, if that exists.
static HANDLE createLike(const std::wstring &path, const std::wstring &model) {
  DWORD size = 0;
  GetFileSecurityW(model.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> rules(size);
  SECURITY_ATTRIBUTES security{sizeof security, nullptr, false};
  if (size && GetFileSecurityW(model.c_str(), DACL_SECURITY_INFORMATION, rules.data(), size, &size))
    security.lpSecurityDescriptor = rules.data();
  return CreateFileW(path.c_str(), GENERIC_WRITE | DELETE, 0, &security, CREATE_ALWAYS,
                     FILE_ATTRIBUTE_NORMAL, nullptr);
}

/// The system removes an unfinished file, however the process ends.
void AtomicFile::handleSignals() {}

AtomicFile::AtomicFile(std::string target) : path(std::move(target)) {
  HANDLE file = INVALID_HANDLE_VALUE;
  if (path == "-") {
    DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_OUTPUT_HANDLE), GetCurrentProcess(),
                    &file, 0, false, DUPLICATE_SAME_ACCESS);
  } else if (const std::wstring full = toLongPath(path); full.starts_with(LR"(\\.\)")) {
    // A device or a pipe cannot be replaced.
    file = CreateFileW(full.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                       OPEN_EXISTING, 0, nullptr);
  } else {
    static std::atomic<unsigned> serial;
    const std::wstring real = followLinks(full);
    temporary = join({toUtf8(real.substr(0, real.rfind('\\') + 1)), ".model-mlir-",
                      GetCurrentProcessId(), "-", serial++, ".tmp"});
    file = createLike(toWide(temporary), real);
  }
  if (file == INVALID_HANDLE_VALUE)
    failure = int(GetLastError());
  else if (!temporary.empty())
    deleteOnClose(file, true);
  descriptor = reinterpret_cast<intptr_t>(file);
}

AtomicFile::~AtomicFile() {
  if (descriptor != -1)
    CloseHandle(toHandle(descriptor));
}

void AtomicFile::write(Bytes bytes) {
  for (DWORD written = 0; !bytes.empty() && !failure; bytes = bytes.subspan(written))
    if (!WriteFile(toHandle(descriptor), bytes.data(),
                   DWORD(std::min<size_t>(bytes.size(), 1 << 24)), &written, nullptr))
      failure = int(GetLastError());
}

Status AtomicFile::finish() {
  return failure ? makeError("cannot write ", path, ": ", describeError(failure)) : Status();
}

Status AtomicFile::commit() {
  MODEL_TRY(finish());
  if (temporary.empty())
    return {};
  const std::wstring draft = toWide(temporary), target = followLinks(toLongPath(path));
  deleteOnClose(toHandle(descriptor), false);
  CloseHandle(toHandle(std::exchange(descriptor, -1)));
  if (!MoveFileExW(draft.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING)) {
    failure = int(GetLastError());
    DeleteFileW(draft.c_str());
  }
  return finish();
}

} // namespace model_mlir
