# Linux on `processor` with glibc 2.28, and the libstdc++ of the conda-forge environment `environment`.
# Programs and shared libraries hold their own copy of that, since an old system's is too old.

set(triple ${processor}-conda-linux-gnu)
set(MODEL_MLIR_RUST_TARGET ${processor}-unknown-linux-gnu CACHE STRING "")
set(prefix $ENV{MODEL_MLIR_CACHE}/conda/${environment})
set(CMAKE_SYSROOT ${prefix}/${triple}/sysroot)
file(GLOB gcc ${prefix}/lib/gcc/${triple}/*)
set(compile_flags "\"--gcc-install-dir=${gcc}\"")
set(link_flags "-static-libstdc++ -static-libgcc")
include(${CMAKE_CURRENT_LIST_DIR}/Clang.cmake)
