# Clang with the headers and libraries of Debian's mingw-w64. GCC does not align the stack for AVX on
# Windows.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(triple x86_64-w64-mingw32)
# Rust's usual target needs bcryptprimitives.dll, which Wine 8 lacks.
set(MODEL_MLIR_RUST_TARGET x86_64-win7-windows-gnu CACHE STRING "")
set(CMAKE_RC_COMPILER ${triple}-windres)
file(GLOB gcc /usr/lib/gcc/${triple}/*-posix)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${gcc}/include/c++ ${gcc}/include/c++/${triple})
# GCC's libraries emulate thread-local storage.
set(compile_flags "--sysroot=/usr/${triple} -femulated-tls")
set(link_flags "-static -pthread -L${gcc}")
include(${CMAKE_CURRENT_LIST_DIR}/Clang.cmake)
