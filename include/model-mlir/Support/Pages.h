// Memory in whole pages, straight from the system.

#ifndef MODEL_MLIR_SUPPORT_PAGES_H
#define MODEL_MLIR_SUPPORT_PAGES_H

#include <cstddef>

namespace model_mlir {

/// Zeros, in huge pages where the system has them. Null if there is no room.
std::byte *mapPages(size_t bytes);
void unmapPages(std::byte *memory, size_t bytes);
/// Gives the pages back, so that they read as zeros. Gives false if they stay as they were.
bool clearPages(std::byte *memory, size_t bytes);
/// A hint, for memory that is streamed again and again.
void preferHugePages(const std::byte *memory, size_t bytes);

} // namespace model_mlir

#endif
