#include "model-mlir/Support/SharedLibrary.h"

#include <dlfcn.h>
#include <vector>

namespace model_mlir {

Result<void *> findInSystemLibrary(std::string_view name, int version, const char *function) {
#if defined(__ANDROID__)
  std::ignore = version;
  const std::vector files = {join({"lib", name, ".so"})};
#elif defined(__APPLE__)
  // Vulkan's SDK and Homebrew install where dlopen does not look. An app may instead ship MoltenVK,
  // which has the loader's functions.
  const std::string file = join({"lib", name, ".", version, ".dylib"});
  std::vector files = {file, "/usr/local/lib/" + file, "/opt/homebrew/lib/" + file,
                       join({"@rpath/", name, ".framework/", name})};
  if (name == "vulkan")
    files.insert(files.end(), {"libMoltenVK.dylib", "@rpath/MoltenVK.framework/MoltenVK"});
#else
  const std::vector files = {join({"lib", name, ".so.", version})};
#endif
  Status failure;
  for (const std::string &candidate : files) {
    if (void *library = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      if (void *found = dlsym(library, function))
        return found;
      return makeError(candidate, " has no ", function);
    }
    if (failure.ok())
      failure = makeError(dlerror());
  }
  return failure;
}

void keepThisLibraryLoaded() {
  static const char here = 0;
  if (Dl_info info; dladdr(&here, &info))
    dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

} // namespace model_mlir
