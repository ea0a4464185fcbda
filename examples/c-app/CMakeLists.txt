cmake_minimum_required(VERSION 3.25)
project(CApp LANGUAGES C)

if(NOT TARGET ModelMLIR::RuntimeC)
  find_package(ModelMLIR REQUIRED COMPONENTS Runtime)
endif()

add_executable(c-app main.c)
target_link_libraries(c-app PRIVATE ModelMLIR::RuntimeC)
