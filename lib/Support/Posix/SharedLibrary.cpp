#include "model-mlir/Support/SharedLibrary.h"

#include <dlfcn.h>

namespace model_mlir {

Result<void *> findInSystemLibrary(std::string_view name, int version, const char *function) {
#ifdef __APPLE__
  const std::string file = join({"lib", name, ".", version, ".dylib"});
#else
  const std::string file = join({"lib", name, ".so.", version});
#endif
  void *library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError(dlerror());
  if (void *found = dlsym(library, function))
    return found;
  return makeError(file, " has no ", function);
}

} // namespace model_mlir
