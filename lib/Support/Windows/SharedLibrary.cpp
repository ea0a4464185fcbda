#include "model-mlir/Support/SharedLibrary.h"
#include "System.h"

namespace model_mlir {

Result<void *> findInSystemLibrary(std::string_view name, int version, const char *function) {
  const std::string file = join({name, "-", version, ".dll"});
  // The app's folder and the system's, and not the current one.
  HMODULE library = LoadLibraryExW(toWide(file).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (!library)
    return makeError(file, ": ", describeError(GetLastError()));
  if (FARPROC found = GetProcAddress(library, function))
    return reinterpret_cast<void *>(found);
  return makeError(file, " has no ", function);
}

void keepThisLibraryLoaded() {
  static const wchar_t here = 0;
  HMODULE library = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &here,
                     &library);
}

} // namespace model_mlir
