#ifndef MODEL_MLIR_SUPPORT_SHAREDLIBRARY_H
#define MODEL_MLIR_SUPPORT_SHAREDLIBRARY_H

#include "model-mlir/Support/Status.h"

namespace model_mlir {

/// Looks a function up in the system's library of this name and version, as in `libNAME.so.1` or
/// `NAME-1.dll`. The library stays loaded, since its threads may outlive the caller.
Result<void *> findInSystemLibrary(std::string_view name, int version, const char *function);

/// If this code is part of a shared library, closing that no longer unloads it.
void keepThisLibraryLoaded();

} // namespace model_mlir

#endif
