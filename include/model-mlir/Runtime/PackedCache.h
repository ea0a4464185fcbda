// Keeps a program's packed weights in a file, so that later loads map them and pack nothing.

#ifndef MODEL_MLIR_RUNTIME_PACKEDCACHE_H
#define MODEL_MLIR_RUNTIME_PACKEDCACHE_H

#include "model-mlir/Runtime/Instance.h"

namespace model_mlir {

/// As Instance::create, for a program's first instance. A cache that is missing, damaged, or was
/// made for another program, CPU or version of the library is written anew, whole or not at all;
/// where that fails, the instance runs without. A file that is no cache is an error.
/// Vulkan's pipelines are kept likewise, under the path with ".pipelines" after it.
/// The checksum finds accidents: keep the file where only the application can write.
Result<std::unique_ptr<Instance>>
createWithPackedCache(const std::shared_ptr<const Program> &program, const std::string &path,
                      InstanceOptions options = {});

} // namespace model_mlir

#endif
