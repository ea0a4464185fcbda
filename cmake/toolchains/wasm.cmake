# WebAssembly with SIMD and shared memory, by conda-forge's Emscripten.

include(${CMAKE_CURRENT_LIST_DIR}/HostTools.cmake)
file(GLOB emscripten ${tools}/emscripten/lib/emscripten-*/cmake/Modules/Platform/Emscripten.cmake)
include(${emscripten})
set(CMAKE_C_FLAGS_INIT "-msimd128 -pthread")
set(CMAKE_CXX_FLAGS_INIT "-msimd128 -pthread")
set(MODEL_MLIR_RUST_TARGET wasm32-unknown-emscripten CACHE STRING "")
set(MODEL_MLIR_RUST_FLAGS "-Ctarget-feature=+atomics,+simd128 -Cpanic=abort" CACHE STRING "")
# From -O2 on, linking runs Binaryen, and the one that comes with this Emscripten is too old for it.
set(CMAKE_EXE_LINKER_FLAGS_RELEASE "-O1 -sASSERTIONS=0 -Wl,--strip-all -Wno-version-check" CACHE STRING "")
