# macOS from Linux, with the system's headers and libc++ that Zig carries. ./dev package installs it.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
include(${CMAKE_CURRENT_LIST_DIR}/HostTools.cmake)
set(MODEL_MLIR_RUST_TARGET aarch64-apple-darwin CACHE STRING "")
set(zig ${tools}/python3.11/lib/python3.11/site-packages/ziglang)

set(CMAKE_CXX_COMPILER ${zig}/zig c++ -target aarch64-macos.13.0)
# Zig's linker takes no list of exports, so the compilers hide what they can.
set(MODEL_MLIR_RUST_FLAGS -Zdefault-visibility=hidden CACHE STRING "")
# The static library may need only what the system's libc++ has.
set(availability _LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS)
set(CMAKE_CXX_FLAGS_INIT "-g0 -fvisibility=hidden -Xclang -U${availability} -Xclang -D${availability}=1")
# Zig does not take the -march flags of XNNPACK's kernels.
foreach(language C ASM)
  set(CMAKE_${language}_COMPILER ${tools}/clang/bin/clang)
  set(CMAKE_${language}_COMPILER_TARGET arm64-apple-macos13.0)
  set(CMAKE_${language}_FLAGS_INIT "--no-default-config -idirafter \"${zig}/lib/libc/include/any-darwin-any\" -nostdlibinc -fvisibility=hidden")
endforeach()
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
foreach(tool AR INSTALL_NAME_TOOL NM RANLIB STRIP)
  string(TOLOWER ${tool} name)
  string(REPLACE _ - name ${name})
  set(CMAKE_${tool} ${tools}/clang/bin/llvm-${name} CACHE FILEPATH "")
endforeach()
