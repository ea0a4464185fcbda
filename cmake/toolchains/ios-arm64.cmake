# iOS 15 and later, with Xcode. It has not been tried.

set(CMAKE_SYSTEM_NAME iOS)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_OSX_ARCHITECTURES arm64 CACHE STRING "")
set(CMAKE_OSX_DEPLOYMENT_TARGET 15.0 CACHE STRING "")
# FlatBuffers' headers are the build machine's.
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH)
