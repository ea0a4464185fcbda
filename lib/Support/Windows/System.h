// Windows's header, and conversions to and from its texts.

#ifndef MODEL_MLIR_SUPPORT_WINDOWS_SYSTEM_H
#define MODEL_MLIR_SUPPORT_WINDOWS_SYSTEM_H

#include <cstdint>
#include <string>

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace model_mlir {

std::wstring toWide(std::string_view text);
std::string toUtf8(std::wstring_view text);
/// An absolute path in the form that may be longer than MAX_PATH.
std::wstring toLongPath(std::string_view path);
/// The system's words for a code from GetLastError.
std::string describeError(DWORD code);

/// -1 is INVALID_HANDLE_VALUE.
// NOLINTNEXTLINE(performance-no-int-to-ptr)
inline HANDLE toHandle(intptr_t descriptor) { return reinterpret_cast<HANDLE>(descriptor); }

} // namespace model_mlir

#endif
