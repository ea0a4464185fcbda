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

} // namespace model_mlir
