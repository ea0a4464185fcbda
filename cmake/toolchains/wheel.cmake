# conda-forge's MLIR needs a newer libstdc++ than the Linux package is built with.
set(processor x86_64)
set(environment clang)
include(${CMAKE_CURRENT_LIST_DIR}/Linux.cmake)
