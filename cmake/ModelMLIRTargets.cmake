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

function(model_mlir_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  model_mlir_configure(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  target_link_options(${name} PRIVATE ${model_mlir_drop_unused})
endfunction()
