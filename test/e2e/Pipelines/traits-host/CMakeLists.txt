cmake_minimum_required(VERSION 3.25)
project(TraitsHost LANGUAGES C CXX)

if(NOT TARGET ModelMLIR::Dialect)
  find_package(ModelMLIR REQUIRED)
endif()

add_executable(traits-host main.cpp)
target_link_libraries(traits-host PRIVATE ModelMLIR::Dialect)
