# A program in C needs neither a C++ compiler nor to name C++'s libraries.
model_mlir_library(RuntimeC Regions.cpp Runtime.cpp)
target_link_libraries(ModelMLIRRuntimeC PRIVATE ModelMLIR::Runtime)
set_target_properties(ModelMLIRRuntimeC PROPERTIES INTERFACE_COMPILE_FEATURES "")
set(cxx_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
target_link_libraries(ModelMLIRRuntimeC INTERFACE ${cxx_libraries})
