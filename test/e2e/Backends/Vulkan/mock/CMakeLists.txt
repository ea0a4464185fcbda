# It has the real loader's name, in a folder that the tests put first on the search path.
add_library(mock-vulkan SHARED Loader.cpp RoughShaders.cpp)
target_compile_features(mock-vulkan PRIVATE cxx_std_20)
target_compile_definitions(mock-vulkan PRIVATE VK_NO_PROTOTYPES)
target_include_directories(mock-vulkan SYSTEM PRIVATE ${MODEL_MLIR_VULKAN_INCLUDE_DIR})
target_link_libraries(mock-vulkan PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mock-vulkan PROPERTIES
  OUTPUT_NAME vulkan SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/mock)
