set(processor x86_64)
set(environment linux-x86_64)
include(${CMAKE_CURRENT_LIST_DIR}/Linux.cmake)
