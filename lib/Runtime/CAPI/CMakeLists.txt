# A program in C needs neither a C++ compiler nor to name C++'s libraries.
model_mlir_library(RuntimeC Devices.cpp Instance.cpp Options.cpp Program.cpp Regions.cpp)
target_link_libraries(ModelMLIRRuntimeC PRIVATE ModelMLIR::Runtime)
target_compile_definitions(ModelMLIRRuntimeC PRIVATE MODEL_MLIR_VERSION="${PROJECT_VERSION}"
  $<$<BOOL:${MODEL_MLIR_VULKAN}>:MODEL_MLIR_HAS_VULKAN>)
set_target_properties(ModelMLIRRuntimeC PROPERTIES INTERFACE_COMPILE_FEATURES "")
set(cxx_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES} "")
target_link_libraries(ModelMLIRRuntimeC INTERFACE ${cxx_libraries})

if(EMSCRIPTEN)
  return()
endif()

model_mlir_shared_library(RuntimeShared model-mlir OBJECTS RuntimeC HEADERS Regions.h Runtime.h
  LINK ModelMLIR::Runtime)
