# What the packages' toolchains share: conda-forge's Clang, which ./dev package installs into the
# cache, aimed at `triple`.

include(${CMAKE_CURRENT_LIST_DIR}/HostTools.cmake)
foreach(language C CXX ASM)
  set(CMAKE_${language}_COMPILER ${tools}/clang/bin/clang)
  set(CMAKE_${language}_COMPILER_TARGET ${triple})
  # Its own configuration would add the folders of its environment.
  set(CMAKE_${language}_FLAGS_INIT "--no-default-config ${compile_flags}")
endforeach()
set(CMAKE_CXX_COMPILER ${tools}/clang/bin/clang++)
foreach(tool AR NM RANLIB STRIP)
  string(TOLOWER ${tool} name)
  set(CMAKE_${tool} ${tools}/clang/bin/llvm-${name} CACHE FILEPATH "")
endforeach()
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld ${link_flags}")
endforeach()
