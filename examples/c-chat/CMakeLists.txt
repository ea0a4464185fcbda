cmake_minimum_required(VERSION 3.25)
project(CChat LANGUAGES C)

if(NOT TARGET ModelMLIR::GenerationC)
  find_package(ModelMLIR REQUIRED COMPONENTS Generation)
endif()

add_executable(c-chat main.c)
target_link_libraries(c-chat PRIVATE ModelMLIR::GenerationC)
