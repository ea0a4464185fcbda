# Android 8 and later, with the NDK. It has not been tried.

set(ANDROID_ABI arm64-v8a)
set(ANDROID_PLATFORM android-26)
# For devices with pages of 16 kB.
set(ANDROID_SUPPORT_FLEXIBLE_PAGE_SIZES ON)
include($ENV{ANDROID_NDK_HOME}/build/cmake/android.toolchain.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/HostTools.cmake)
# FlatBuffers' headers are the build machine's.
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH)
