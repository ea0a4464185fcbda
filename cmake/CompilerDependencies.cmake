# Finds MLIR, and defines the helpers for the compiler's libraries.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "model-mlir needs MLIR 22, but ${MLIR_DIR} is ${LLVM_PACKAGE_VERSION}")
endif()

# The one place that chooses how MLIR is linked. A static copy beside the shared one would duplicate
# type ids and command-line options, so everything takes the same kind.
add_library(ModelMLIRUpstream INTERFACE)
add_library(ModelMLIR::Upstream ALIAS ModelMLIRUpstream)
set_target_properties(ModelMLIRUpstream PROPERTIES EXPORT_NAME Upstream)
target_include_directories(ModelMLIRUpstream SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")
if(MODEL_MLIR_STATIC_MLIR)
  # MLIR's own targets would bring the shared LLVM. The linker takes only what is used.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  list(JOIN archives "," archives)
  target_link_libraries(ModelMLIRUpstream INTERFACE "-Wl,--start-group,${archives},--end-group" z zstd)
else()
  target_link_libraries(ModelMLIRUpstream INTERFACE MLIR LLVM)
  set(model_mlir_llvm_rpath ${LLVM_LIBRARY_DIR})
endif()

file(GLOB model_mlir_ods ${PROJECT_SOURCE_DIR}/include/model-mlir/Dialect/*.td
  ${PROJECT_SOURCE_DIR}/include/model-mlir/Transforms/PassBase.td)

# Runs a tablegen tool on a file under include/model-mlir, and appends the output to `generated`.
function(model_mlir_tablegen tool source output)
  set(path ${PROJECT_BINARY_DIR}/include/model-mlir/${output})
  set(source ${PROJECT_SOURCE_DIR}/include/model-mlir/${source})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND ${tool} ${ARGN} -I${PROJECT_SOURCE_DIR}/include ${includes} ${source} --write-if-changed -o ${path}
    DEPENDS ${tool} ${source} ${model_mlir_ods}
    VERBATIM)
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

# Generates the passes of include/model-mlir/<folder>/Passes.td, and registers them as <group>.
macro(model_mlir_passes folder group)
  model_mlir_tablegen(mlir-tblgen ${folder}/Passes.td ${folder}/Passes.h.inc -gen-pass-decls -name ${group})
  # Without a target of its own, the header would wait for every library that its library links.
  add_custom_target(ModelMLIR${group}PassHeader DEPENDS ${generated})
endmacro()

# A compiler library spends its time inside MLIR's, so it is built for a quick build. The importers'
# ImportError unwinds through the builders, so all of them allow exceptions.
function(model_mlir_compiler_library name)
  model_mlir_library(${name} ${ARGN})
  target_compile_options(ModelMLIR${name} PRIVATE -fexceptions $<$<CONFIG:Release>:-O1>)
  if(name STREQUAL "Dialect")
    target_precompile_headers(ModelMLIRDialect PRIVATE ${PROJECT_SOURCE_DIR}/lib/Dialect/Precompiled.h)
  else()
    target_precompile_headers(ModelMLIR${name} REUSE_FROM ModelMLIRDialect)
  endif()
endfunction()
