#include "System.h"
#include "model-mlir/Support/Status.h"

namespace model_mlir {

std::wstring toWide(std::string_view text) {
  std::wstring wide(text.size(), 0);
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), int(text.size()), wide.data(),
                                  int(wide.size())));
  return wide;
}

std::string toUtf8(std::wstring_view text) {
  std::string bytes(3 * text.size(), 0);
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), int(text.size()), bytes.data(),
                                   int(bytes.size()), nullptr, nullptr));
  return bytes;
}

std::wstring toLongPath(std::string_view path) {
  const std::wstring given = toWide(path);
  std::wstring full(GetFullPathNameW(given.c_str(), 0, nullptr, nullptr), 0);
  full.resize(GetFullPathNameW(given.c_str(), DWORD(full.size()), full.data(), nullptr));
  if (full.empty() || full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)"))
    return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::string describeError(DWORD code) {
  wchar_t text[512];
  std::wstring_view message(
      text, FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                           code, 0, text, std::size(text), nullptr));
  message = message.substr(0, message.find_last_not_of(L". \r\n") + 1);
  return message.empty() ? join({"error ", code}) : toUtf8(message);
}

} // namespace model_mlir
