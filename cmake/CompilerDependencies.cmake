# Finds MLIR, and defines the helpers for the compiler's libraries.

if(TARGET MLIRIR AND LLVM_MAIN_SRC_DIR AND NOT MLIR_DIR)
  # One of LLVM_EXTERNAL_PROJECTS.
  set(model_mlir_in_llvm ON)
  set(LLVM_INCLUDE_DIRS ${LLVM_MAIN_INCLUDE_DIR} ${LLVM_BINARY_DIR}/include)
  set(MLIR_INCLUDE_DIRS ${LLVM_EXTERNAL_MLIR_SOURCE_DIR}/include ${LLVM_BINARY_DIR}/tools/mlir/include)
else()
  find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22)
endif()
if(NOT LLVM_VERSION_MAJOR MATCHES "^2[12]$")
  message(FATAL_ERROR "model-mlir needs MLIR 21 or 22, but found ${LLVM_VERSION_MAJOR} ${MLIR_DIR}")
endif()
if(NOT TARGET MLIR OR (model_mlir_in_llvm AND NOT MLIR_LINK_MLIR_DYLIB))
  set(MODEL_MLIR_STATIC_MLIR ON)
endif()

# The one place that chooses how MLIR is linked. A static copy beside the shared one would duplicate
# type ids and command-line options, so everything takes the same kind.
add_library(ModelMLIRUpstream INTERFACE)
add_library(ModelMLIR::Upstream ALIAS ModelMLIRUpstream)
set_target_properties(ModelMLIRUpstream PROPERTIES EXPORT_NAME Upstream)
target_include_directories(ModelMLIRUpstream SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")
if(MODEL_MLIR_STATIC_MLIR AND model_mlir_in_llvm)
  list(APPEND dialects Affine Arith Bufferization Complex ControlFlow Func Index LLVM Linalg MLProgram Math
    MemRef Quant SCF Shape Tensor Tosa UB Vector)
  list(TRANSFORM dialects REPLACE ".+" "MLIR\\0Dialect")
  target_link_libraries(ModelMLIRUpstream INTERFACE ${dialects} MLIRFuncInlinerExtension MLIRLspServerLib
    MLIROptLib MLIRReduceLib MLIRTensorInferTypeOpInterfaceImpl MLIRTransforms)
elseif(MODEL_MLIR_STATIC_MLIR)
  # MLIR's own targets would bring the shared LLVM. The linker takes only what is used.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  list(JOIN archives "," archives)
  foreach(name z zstd)
    find_library(MODEL_MLIR_${name}_LIBRARY ${name} HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  endforeach()
  target_link_libraries(ModelMLIRUpstream INTERFACE "-Wl,--start-group,${archives},--end-group"
    ${MODEL_MLIR_z_LIBRARY} ${MODEL_MLIR_zstd_LIBRARY})
else()
  target_link_libraries(ModelMLIRUpstream INTERFACE MLIR LLVM)
  set(model_mlir_llvm_rpath ${LLVM_LIBRARY_DIR})
endif()

if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(ModelMLIRUpstream INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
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
