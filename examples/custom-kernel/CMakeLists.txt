cmake_minimum_required(VERSION 3.25)
project(CustomKernel LANGUAGES CXX)

if(NOT TARGET ModelMLIR::Runtime)
  find_package(ModelMLIR REQUIRED COMPONENTS Runtime)
endif()

add_executable(custom-kernel-example main.cpp)
target_link_libraries(custom-kernel-example PRIVATE ModelMLIR::Runtime)
