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

# The shared library exports the functions of the C headers, and nothing else.
set(symbols "")
foreach(header Regions.h Runtime.h)
  set(header ${PROJECT_SOURCE_DIR}/include/model-mlir-c/${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "model[A-Z][A-Za-z]*\\(" calls "${text}")
  string(REPLACE "(" "" calls "${calls}")
  list(APPEND symbols ${calls})
endforeach()

add_library(ModelMLIRRuntimeShared SHARED $<TARGET_OBJECTS:ModelMLIRRuntimeC>)
add_library(ModelMLIR::RuntimeShared ALIAS ModelMLIRRuntimeShared)
model_mlir_configure(ModelMLIRRuntimeShared)
set_target_properties(ModelMLIRRuntimeShared PROPERTIES
  OUTPUT_NAME model-mlir EXPORT_NAME RuntimeShared LINKER_LANGUAGE CXX INTERFACE_COMPILE_FEATURES "")
target_include_directories(ModelMLIRRuntimeShared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(ModelMLIRRuntimeShared PRIVATE ModelMLIR::Runtime)
target_link_options(ModelMLIRRuntimeShared PRIVATE ${model_mlir_drop_unused})
model_mlir_export_only(ModelMLIRRuntimeShared ${symbols})
if(MODEL_MLIR_INSTALL)
  install(TARGETS ModelMLIRRuntimeShared EXPORT ModelMLIRRuntimeTargets COMPONENT development
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endif()
