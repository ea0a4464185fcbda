# The helpers that every library and tool of the project is declared with.

function(model_mlir_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_SCAN_FOR_MODULES OFF
    INSTALL_RPATH "${model_mlir_origin}/../${CMAKE_INSTALL_LIBDIR}/model-mlir;${model_mlir_llvm_rpath}"
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

# Declares the static library ModelMLIR::<name>.
function(model_mlir_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(ModelMLIR${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  add_library(ModelMLIR::${name} ALIAS ModelMLIR${name})
  model_mlir_configure(ModelMLIR${name})
  set_target_properties(ModelMLIR${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(ModelMLIR${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_include_directories(ModelMLIR${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_compile_options(ModelMLIR${name} PRIVATE -fno-exceptions)
  target_link_libraries(ModelMLIR${name} PUBLIC ${ARG_LINK})
  if(MODEL_MLIR_INSTALL)
    install(TARGETS ModelMLIR${name} EXPORT ${model_mlir_export}
      ARCHIVE COMPONENT development INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# Declares the shared library ModelMLIR::<name>, which exports the functions of C headers and nothing else.
function(model_mlir_shared_library name file)
  cmake_parse_arguments(ARG "" "" "HEADERS;LINK;OBJECTS" ${ARGN})
  set(symbols "")
  foreach(header ${ARG_HEADERS})
    set(header ${PROJECT_SOURCE_DIR}/include/model-mlir-c/${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "model[A-Z][A-Za-z]*\\(" calls "${text}")
    string(REPLACE "(" "" calls "${calls}")
    list(APPEND symbols ${calls})
  endforeach()

  set(target ModelMLIR${name})
  list(TRANSFORM ARG_OBJECTS REPLACE ".+" "$<TARGET_OBJECTS:ModelMLIR\\0>")
  add_library(${target} SHARED ${ARG_OBJECTS})
  add_library(ModelMLIR::${name} ALIAS ${target})
  model_mlir_configure(${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} EXPORT_NAME ${name} LINKER_LANGUAGE CXX INTERFACE_COMPILE_FEATURES "")
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE ${ARG_LINK})
  target_link_options(${target} PRIVATE ${model_mlir_drop_unused})
  model_mlir_export_only(${target} ${symbols})
  if(MODEL_MLIR_INSTALL)
    install(TARGETS ${target} EXPORT ModelMLIRRuntimeTargets COMPONENT development
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

function(model_mlir_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  model_mlir_configure(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  target_link_options(${name} PRIVATE ${model_mlir_drop_unused})
endfunction()
