#include "model-mlir/Support/Paths.h"
#include "System.h"
#include "model-mlir/Support/Files.h"

#include <cstdio>
#include <fcntl.h>
#include <io.h>
#include <set>
#include <shellapi.h>
#include <vector>

namespace model_mlir {

std::filesystem::path toPath(const std::string &path) { return toWide(path); }

bool isTerminal(std::FILE *stream) { return _isatty(_fileno(stream)); }

void readInputAsBytes() { _setmode(_fileno(stdin), _O_BINARY); }

std::span<char *> toolArguments(int, char **) {
  static std::vector<std::string> texts;
  static std::vector<char *> pointers;
  int count = 0;
  wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
  texts.reserve(count);
  for (int i = 1; i < count; ++i)
    texts.push_back(toUtf8(wide[i]));
  LocalFree(static_cast<void *>(wide));
  pointers.reserve(texts.size());
  for (std::string &text : texts)
    pointers.push_back(text.data());
  // The console outlives this process.
  static const UINT codePage = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8))
    std::atexit([] {
      std::fflush(nullptr);
      SetConsoleOutputCP(codePage);
    });
  return pointers;
}

/// The volume and the number of a file, if it exists.
static std::optional<std::tuple<DWORD, DWORD, DWORD>> identityOf(const std::string &path) {
  HANDLE file = path == "-" ? GetStdHandle(STD_INPUT_HANDLE)
                            : CreateFileW(toLongPath(path).c_str(), 0,
                                          FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                          nullptr, OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE)
    return std::nullopt;
  BY_HANDLE_FILE_INFORMATION info;
  const bool found = GetFileInformationByHandle(file, &info);
  if (path != "-")
    CloseHandle(file);
  if (!found)
    return std::nullopt;
  return std::tuple(info.dwVolumeSerialNumber, info.nFileIndexHigh, info.nFileIndexLow);
}

Status checkDistinct(std::span<const std::string> outputs, std::span<const std::string> inputs) {
  std::set<std::tuple<DWORD, DWORD, DWORD>> read;
  for (const std::string &input : inputs)
    if (const auto identity = identityOf(input))
      read.insert(*identity);
  std::set<std::wstring> seen;
  for (const std::string &output : outputs) {
    std::wstring name = toLongPath(output);
    if (output.empty() || output == "-" || name.starts_with(LR"(\\.\)"))
      continue;
    // Names differ in more than their case.
    LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, name.data(), int(name.size()), name.data(),
                 int(name.size()));
    if (!seen.insert(name).second)
      return makeError(output, " is named for two outputs");
    if (const auto identity = identityOf(output); identity && read.contains(*identity))
      return makeError(output, " is one of the files that are read, so it is not replaced");
  }
  return {};
}

} // namespace model_mlir
