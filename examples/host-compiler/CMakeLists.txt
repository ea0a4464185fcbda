cmake_minimum_required(VERSION 3.25)
project(HostCompiler LANGUAGES C CXX)

if(NOT TARGET ModelMLIR::Pipelines)
  find_package(ModelMLIR REQUIRED)
endif()

add_executable(host-compiler Backend.cpp Delegate.cpp main.cpp)
target_link_libraries(host-compiler PRIVATE ModelMLIR::Pipelines ModelMLIR::Runtime)
