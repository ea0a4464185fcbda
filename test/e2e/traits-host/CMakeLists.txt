cmake_minimum_required(VERSION 3.25)
project(TraitsHost LANGUAGES C CXX)

find_package(ModelMLIR REQUIRED)
add_executable(traits-host main.cpp)
target_link_libraries(traits-host PRIVATE ModelMLIR::Dialect)
